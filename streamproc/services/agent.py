"""How streamproc names itself to a server."""

from importlib.metadata import version


def user_agent(contact: str | None = None) -> str:
    """In the form that Wikimedia's policy asks for. `contact` reaches whoever runs the program."""
    return f"streamproc/{version('streamproc')}" + (f" ({contact})" if contact else "")
