"""Read a file of results as a series of labelled arrays and values. No code in it is run."""

import warnings
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

_NPY, _ZIP, _HDF5 = b"\x93NUMPY", b"PK\x03\x04", b"\x89HDF"
_IMAGES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".ppm", ".pgm", ".webp")
_PICKLES = (".pkl", ".pickle", ".pk", ".p", ".cpkl")


class Unreadable(Exception):
    """Its text follows "its bytes differ, and"."""


class Part(NamedTuple):
    """`value` is text, None, or an array, which may still be on disk."""

    label: str
    value: Any
    is_image: bool = False
    is_lossy: bool = False


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(8)


def is_pickle(path: Path, name: str) -> bool:
    """The oldest protocol is text, and has no mark of its own."""
    return name.endswith(_PICKLES) or _start(path)[:2] in {bytes([0x80, protocol]) for protocol in range(2, 6)}


def parts(path: Path, name: str, root: Path) -> Iterator[Part]:
    """`root` has the classes that a pickle may name."""
    start = _start(path)
    reader: Callable[[Path, Path], Iterator[Part]]
    if start.startswith(_NPY):
        reader = _npy
    elif start.startswith(_ZIP) and name.endswith(".npz"):
        reader = _npz
    elif start.startswith(_HDF5):
        reader = _hdf5
    elif name.lower().endswith(_IMAGES):
        reader = _image
    elif is_pickle(path, name):
        reader = _pickles
    else:
        raise Unreadable("its format is not known")
    try:
        yield from reader(path, root)
    except Exception as error:  # a damaged file can raise anything
        raise Unreadable(f"it cannot be read: {type(error).__name__}: {error}") from None


def _npy(path: Path, root: Path) -> Iterator[Part]:
    try:
        array = np.load(path, mmap_mode="r")
    except ValueError:  # it holds objects, or nothing
        with path.open("rb") as file:
            yield from _array("the array", file, root)
    else:
        yield Part("the array", array)


def _npz(path: Path, root: Path) -> Iterator[Part]:
    with zipfile.ZipFile(path) as archive:
        for member in sorted(archive.namelist()):
            with archive.open(member) as file:
                yield from _array(f"the array {member.removesuffix('.npy')}", file, root)


def _array(label: str, file: IO[bytes], root: Path) -> Iterator[Part]:
    version = np.lib.format.read_magic(file)
    read_header = np.lib.format.read_array_header_1_0 if version == (1, 0) else np.lib.format.read_array_header_2_0
    if read_header(file)[2].hasobject:
        yield from _leaves(label, _unpickled(file, root), frozenset())
    else:
        file.seek(0)
        yield Part(label, np.lib.format.read_array(file))


def _hdf5(path: Path, root: Path) -> Iterator[Part]:
    import h5py

    with h5py.File(path, "r", locking=False) as file:
        names = ["/"]
        file.visit(names.append)
        for name in sorted(names):
            if isinstance(item := file[name], h5py.Dataset):
                is_ragged = item.dtype.hasobject
                label = f"the dataset {name}"
                yield from _leaves(label, item[()], frozenset()) if is_ragged else [Part(label, item)]
            yield from _leaves(f"the attributes of {name}", dict(item.attrs), frozenset())


def _image(path: Path, root: Path) -> Iterator[Part]:
    from PIL import Image, ImageSequence

    with Image.open(path) as image:
        for number, frame in enumerate(ImageSequence.Iterator(image)):
            pixels = np.asarray(frame.convert("RGBA") if frame.mode == "P" else frame)
            yield Part(f"frame {number}" if number else "the image", pixels, True, image.format == "JPEG")


def _pickles(path: Path, root: Path) -> Iterator[Part]:
    """A program may dump several into one file."""
    with path.open("rb") as file:
        number = 1
        while file.peek(1):
            yield from _leaves(f"value {number}" if number > 1 else "the value", _unpickled(file, root), frozenset())
            number += 1


def _unpickled(file: IO[bytes], root: Path) -> Any:
    from migrate.legacy.checkpoints.stand_ins import StandInLoader  # it imports torch

    with warnings.catch_warnings(action="ignore"):
        return StandInLoader(root, ()).unpickle(file)


def _leaves(label: str, value: Any, around: frozenset[int]) -> Iterator[Part]:
    """`around` are the containers that hold it, which it may hold in turn."""
    if hasattr(value, "detach"):
        value = value.detach().to_dense().numpy()
    if isinstance(value, np.ndarray) and value.dtype.hasobject:
        value = value.tolist()
    is_numbers = isinstance(value, list | tuple) and value and all(type(item) is float for item in value)
    if is_numbers or isinstance(value, np.ndarray | np.number | np.bool_ | int | float | complex):
        yield Part(label, np.asarray(value))
    elif isinstance(value, str | bytes | type | None):  # Python 2's text is bytes
        yield Part(label, value.decode("latin1") if isinstance(value, bytes) else str(value))
    elif id(value) not in around:
        members = _members(value)
        yield from [] if members else [Part(label, "nothing")]
        for key, member in members:
            yield from _leaves(f"{label}[{key!r}]", member, around | {id(value)})


def _members(value: Any) -> list[tuple[Any, Any]]:
    if isinstance(value, dict):
        return sorted(value.items(), key=lambda item: repr(item[0]))
    if isinstance(value, list | tuple | set | frozenset):
        return list(enumerate(value if isinstance(value, list | tuple) else sorted(value, key=repr)))
    if hasattr(value, "entries"):  # the loader's stand-in for an object
        made = {
            "arguments": value.args,
            "fields": value.state,
            "elements": value.elements,
            "entries": dict(value.entries),
        }
        return list(made.items())
    return [("text", repr(value))]
