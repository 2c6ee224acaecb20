"""Handing freed memory back to the system."""

import ctypes
import sys


def trim() -> None:
    """glibc keeps the holes that dropped photos leave, so a server that runs for long would creep upwards."""
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)
