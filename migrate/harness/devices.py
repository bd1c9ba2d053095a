"""Whether there is a GPU, found out without importing torch here."""

import ctypes
import functools
import subprocess
import sys


@functools.cache
def has_gpu() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")  # with no driver, save the seconds that importing torch takes
    except OSError:
        return False
    check = "import sys, torch; sys.exit(not torch.cuda.is_available())"
    return subprocess.run([sys.executable, "-P", "-c", check], capture_output=True).returncode == 0
