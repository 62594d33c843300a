"""Loads the system's OpenMP runtime, if there is one, in place of the copy that a wheel carries.

The first copy to load serves the whole process, and other libraries may need a newer one than ours.
"""

import ctypes
from contextlib import suppress
from pathlib import Path

_RUNTIME = "libgomp.so.1"

if Path(__file__).with_name(_RUNTIME).exists():
    with suppress(OSError):
        ctypes.CDLL(_RUNTIME)
