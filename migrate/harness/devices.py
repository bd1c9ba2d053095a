"""Whether there is a GPU, found out without importing torch here, and whether a project would use one."""

import ctypes
import functools
import re
import subprocess
import sys
from collections.abc import Iterable

SIMULATED = "simulated"
_MENTIONS_CUDA = re.compile(rb"(?i)cuda|DataParallel|data_parallel")
_ASKS_FOR_A_GPU = re.compile(rb"is_available|device_count|is_cuda")


@functools.cache
def has_gpu() -> bool:
    try:
        ctypes.CDLL("libcuda.so.1")  # with no driver, save the seconds that importing torch takes
    except OSError:
        return False
    check = "import sys, torch; sys.exit(not torch.cuda.is_available())"
    return subprocess.run([sys.executable, "-P", "-c", check], capture_output=True).returncode == 0


def mentions_cuda(sources: Iterable[bytes]) -> bool:
    return any(map(_MENTIONS_CUDA.search, sources))


def branches_on_the_device(sources: Iterable[bytes]) -> bool:
    return any(map(_ASKS_FOR_A_GPU.search, sources))
