"""What a host's name says about where it is."""

from ipaddress import ip_address


def is_loopback(host: str | None) -> bool:
    """Whether the host is this machine, going by its spelling alone: nothing is looked up."""
    try:
        return ip_address(host or "").is_loopback
    except ValueError:
        return host == "localhost"
