"""Tell what a file of `torch.save` holds, and whether it is whole, with no torch and without unpickling it."""

import os
import pickletools
import tarfile
import zipfile
from pathlib import Path
from typing import IO

# As protocol 2 writes the number with which old torch began a file.
MAGIC = b"\x8a\x0a" + (0x1950A86A20F9469CFC6C).to_bytes(10, "little")
ZIP, LFS_POINTER = b"PK\x03\x04", b"version https://git-lfs"
CUT_SHORT = "is damaged or cut short; fetch it again"
WHOLE_MODEL = "a whole model"
_BY_NAME = {
    "torch.nn.backends.thnn _get_thnn_function_backend": WHOLE_MODEL,
    "torch.autograd.variable Variable": "Variables",
    "collections defaultdict": "a defaultdict",
}
_BY_OPCODE = {"BINSTRING": "a long string or array of Python 2", "OBJ": "an old-style object of Python 2"}
_NOT_KEPT = ("BINPUT", "LONG_BINPUT")


def converted_name(path: Path) -> Path:
    """`best.pth.tar` becomes `best.converted.pth.tar`."""
    suffix = ".pth.tar" if path.name.endswith(".pth.tar") else path.suffix
    return path.with_name(f"{path.name.removesuffix(suffix)}.converted{suffix}")


def _head(file: IO[bytes]) -> bytes:
    start = file.tell()
    head = file.read(tarfile.BLOCKSIZE)
    file.seek(start)
    return head


def _is_old(head: bytes) -> bool:
    return MAGIC in head[:32] or head.startswith(b"L119547037146038801333356")


def _is_tar(head: bytes) -> bool:
    return head[257:262] == b"ustar"


def damage(file: IO[bytes]) -> str | None:
    """What is wrong with the rest of the file, to follow its name. Tensors that end early show only in a load."""
    head = _head(file)
    if not head:
        return "is empty"
    if head.startswith(LFS_POINTER):
        return "is a Git LFS pointer, not the file itself; run `git lfs pull`"
    if head.lstrip().lower().startswith((b"<!doctype", b"<html")):
        return "is a web page, as a failed download leaves; fetch it again"
    try:
        if head.startswith(ZIP):
            with zipfile.ZipFile(file) as archive:
                is_torchs = any(name.endswith("/data.pkl") for name in archive.namelist())
                return CUT_SHORT if archive.testzip() else None if is_torchs else "is an archive; unpack it first"
        if _is_tar(head):
            return None if _is_torchs_tar(file) else "is an archive; unpack it first"
        if not _is_old(head):
            return CUT_SHORT if MAGIC.startswith(head[2:]) and head[0] == 0x80 else "was not written by torch.save"
        for _ in range(5):  # the number, a version, the system, the content and the keys of its storages
            for _ in pickletools.genops(file):
                pass
    except (ValueError, EOFError, OverflowError, MemoryError, tarfile.TarError, zipfile.BadZipFile):
        return CUT_SHORT
    return None


def _is_torchs_tar(file: IO[bytes]) -> bool:
    with tarfile.open(fileobj=file, mode="r:") as archive:
        return {"pickle", "storages", "tensors"} <= set(archive.getnames())


def obstacles(source: str | os.PathLike[str] | IO[bytes]) -> list[str]:
    """What an old file holds that today's safe loader cannot read aright, whichever classes it is allowed."""
    if isinstance(source, str | os.PathLike):
        with open(source, "rb") as file:
            return obstacles(file)
    head = _head(source)
    try:
        if _is_tar(head):
            return ["the tar format of PyTorch 0.1"] if _is_torchs_tar(source) else []
        if not _is_old(head):
            return []
        if not head.startswith(b"\x80\x02"):
            return ["another pickle protocol than 2"]
        for _ in range(3):
            list(pickletools.genops(source))
        return _in_content(source)
    except (ValueError, EOFError, OverflowError, MemoryError, tarfile.TarError):
        return []


def _in_content(file: IO[bytes]) -> list[str]:
    found: set[str | None] = set()
    recent: tuple[str, ...] = ()
    for opcode, argument, _ in pickletools.genops(file):
        if opcode.name == "GLOBAL":
            found.add(_BY_NAME.get(str(argument)))
            if str(argument).startswith("torch.optim."):
                found.add("a whole optimiser")
        found.add(_BY_OPCODE.get(opcode.name))
        if opcode.name not in _NOT_KEPT:
            recent = (*recent[-4:], opcode.name)
        # A storage, an offset, no size and no stride: empty in 0.3, and one arbitrary number today.
        if recent == ("BINPERSID", "BININT1", "EMPTY_TUPLE", "EMPTY_TUPLE", "TUPLE"):
            found.add("an empty tensor of 0.3")
    return [WHOLE_MODEL] if WHOLE_MODEL in found else sorted(filter(None, found))
