"""`convert` from start to end: read the old file, write a new one, and check it."""

import contextlib
import hashlib
import os
import tempfile
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from ...errors import UserError
from .plain_data import Unwritable, Writer
from .stand_ins import StandInLoader


@dataclass(frozen=True)
class Conversion:
    tensors: int
    was_on_gpu: bool
    renamed_keys: int
    has_model: bool
    objects: list[str]  # the classes that only `rebuilt` brings back
    foreign: list[str]  # those of them that the user allowed


def convert(old: Path, new: Path, root: Path, allowed: Sequence[str]) -> Conversion:
    if os.path.lexists(new):
        raise UserError(f"{new} exists, and is never overwritten; name another file")
    if not new.parent.is_dir():
        raise UserError(f"there is no folder {new.parent}")
    loader, writer, places = StandInLoader(root.resolve(), allowed), Writer(), set()

    def on_cpu(storage: Any, place: str) -> Any:
        places.add(place)
        return storage

    with warnings.catch_warnings(action="ignore"):  # torch's notices about old formats, which are the point here
        try:
            plain = writer.plain(loader.load(old, on_cpu, encoding="latin1"))
        except (UserError, OSError):
            raise
        except Unwritable as error:
            raise UserError(f"{old} holds a {error}, which cannot be written as plain data") from None
        except Exception as error:  # a damaged pickle can raise anything
            raise UserError(f"{old} cannot be read, and may be damaged ({type(error).__name__}: {error})") from None
        with _appearing_whole(new) as draft:
            with draft.open("wb") as file:
                torch.save(plain, file)
                os.fsync(file.fileno())
            count = _check(old, draft, plain, loader.tensors)
    objects = sorted(+writer.recipes)
    return Conversion(
        count, places - {"cpu"} != set(), writer.renamed_keys, writer.models > 0, objects, sorted(loader.foreign)
    )


@contextlib.contextmanager
def _appearing_whole(path: Path) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix=".converting-", dir=path.parent) as folder:
        draft = Path(folder, path.name)
        yield draft
        try:
            os.link(draft, path)  # unlike a rename, it fails if the name was taken meanwhile
        except FileExistsError:
            raise
        except OSError:  # a file system with no links
            path.touch(exist_ok=False)
            draft.replace(path)


def _check(old: Path, draft: Path, plain: Any, originals: Sequence[torch.Tensor]) -> int:
    """Each tensor must be back in its place, bit for bit, and none of the old file's may be lost."""
    try:
        back = [_fingerprint(tensor) for tensor in _tensors(torch.load(draft, weights_only=True), set())]
    except Exception as error:
        raise UserError(
            f"{old} holds something that the safe loader still refuses; nothing was written ({error})"
        ) from None
    written = {id(tensor): _fingerprint(tensor) for tensor in _tensors(plain, set())}
    wanted = {written.get(id(tensor)) or _fingerprint(tensor) for tensor in originals}
    if back != list(written.values()) or not wanted <= set(back):
        raise UserError(f"the tensors of {old} did not come back the same; nothing was written")
    return len({(tensor.data_ptr(), tensor.shape, tensor.stride()) for tensor in originals if not tensor.is_sparse})


def _tensors(value: Any, seen: set[int]) -> Iterator[torch.Tensor]:
    if id(value) in seen or not isinstance(value, torch.Tensor | dict | list | tuple):
        return
    seen.add(id(value))
    if isinstance(value, torch.Tensor):
        yield value
        return
    parts = (
        (*value, *dict.values(value), *getattr(value, "__dict__", {}).values()) if isinstance(value, dict) else value
    )
    for part in parts:
        yield from _tensors(part, seen)


def _fingerprint(tensor: torch.Tensor) -> tuple[object, ...]:
    dense = tensor.detach().to_dense()
    content = dense.new_empty(dense.numel()).copy_(dense.reshape(-1)).view(torch.uint8).numpy()
    return tensor.dtype, tuple(tensor.shape), hashlib.sha256(content.data).digest()
