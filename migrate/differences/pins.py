"""What a requirement of 2018 must become to install beside today's torch."""

import re
from collections.abc import Container

# By distribution: the first version that is not old, and the oldest that migrated code can use.
_FLOORS = {
    "torch": ((1, 1), "2.11"),
    "pytorch": ((1, 1), "2.11"),
    "torchvision": ((0, 3), "0.26"),
    "python": ((3, 8), "3.10"),
}
# The rules port code to today's release of these.
_KNOWN = frozenset({"numpy", "scipy", "pillow", "pyyaml", "pandas", "scikit-learn", "h5py", "tensorboardx"})
# Their releases of the time have no wheel for today's Python, or do not work with today's NumPy or torch.
_UNINSTALLABLE = frozenset({
    "cffi", "cupy", "cython", "gensim", "imageio", "jinja2", "librosa", "lmdb", "lxml", "matplotlib", "networkx", "numba",
    "opencv", "protobuf", "psutil", "pyarrow", "pycocotools", "pyzmq", "scikit-image", "seaborn", "setuptools", "shapely",
    "six", "spacy", "sympy", "tensorboard", "tensorflow", "torchaudio", "ujson",
})  # fmt: skip
# They install nothing, or an old CUDA that torch now brings along.
_OBSOLETE = re.compile(r"pkg-resources|cuda\d+|cudatoolkit|cudnn|nccl|magma-cuda\d+|enum34|futures|typing|functools32")
_RENAMED_ON_PYPI = {"pytorch": "torch", "sklearn": "scikit-learn"}
_BOUND = re.compile(r"(===?|~=|<=?|>=?|=)\s*v?(\d+(?:\.\d+)*)")
_AFFIXES = re.compile(r"^(python-|py)|(-python|-py|-gpu|-cpu)$")


def normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def is_old_torch(name: str, constraint: str) -> bool:
    """Whether it asks for a torch or a torchvision of the time, and admits no later one."""
    key = normalised(name).removesuffix("-cpu")
    return key in _FLOORS and key != "python" and _is_below(constraint, _FLOORS[key][0])


def updated(name: str, constraint: str, imported: Container[str] | None = None, is_conda: bool = False) -> str | None:
    """The requirement for today, which is empty if there should be none. None if it can stay.

    `imported` has the normalised names of the modules that the project imports; by default, all.
    """
    key = normalised(name)
    if _OBSOLETE.fullmatch(key):
        return ""
    name, key = (name[:-4], key[:-4]) if key.removesuffix("-cpu") in _FLOORS.keys() - {key} else (name, key)
    renamed = None if is_conda else _RENAMED_ON_PYPI.get(key)
    if key in _FLOORS and _is_below(constraint, _FLOORS[key][0]):
        return f"{renamed or name}>={_FLOORS[key][1]}"
    if renamed or key in _FLOORS or not is_capped(constraint):
        return renamed
    plain = _AFFIXES.sub("", key)
    is_used = imported is None or key in imported or plain in imported
    # Nothing is known of what a newer release of such a library would change.
    if is_used and key not in _KNOWN and _UNINSTALLABLE.isdisjoint({key, plain}):
        return None
    lowest = next((version for operator, version in _BOUND.findall(constraint) if operator[0] != "<"), None)
    return f"{name}>={lowest}" if lowest else name


def is_capped(constraint: str) -> bool:
    return any(operator[0] != ">" for operator, _ in _BOUND.findall(constraint.replace("!=", "")))


def _is_below(constraint: str, version: tuple[int, int]) -> bool:
    bounds = (
        (operator, (*map(int, text.split(".")), 0)[:2])
        for operator, text in _BOUND.findall(constraint.replace("!=", ""))
    )
    return any(
        bound <= version if operator == "<" else bound < version for operator, bound in bounds if operator[0] != ">"
    )
