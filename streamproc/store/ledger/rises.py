"""Moved to `store.monitoring.rises`."""

from streamproc.store.monitoring.rises import CHECK_SECONDS, RiseWatcher, rising_now

__all__ = ["CHECK_SECONDS", "RiseWatcher", "rising_now"]
