"""Settings for our own processes, which make and free many large arrays and small objects."""

import ctypes
import gc

_M_TOP_PAD, _M_MMAP_THRESHOLD = -2, -3  # from malloc.h


def tune_memory() -> None:
    """It changes the whole process, so the Python API never calls it in the user's."""
    # glibc would give each batch's arrays back to the system, and fault them in for the next.
    if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
        mallopt(_M_TOP_PAD, 128 << 20)
        mallopt(_M_MMAP_THRESHOLD, 32 << 20)
    # A batch's many short lists would set the collector off again and again.
    gc.set_threshold(100_000)
