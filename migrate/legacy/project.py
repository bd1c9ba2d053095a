"""Which code belongs to the project, and whether it is the project that is calling."""

import functools
import os
import site
import sys
import sysconfig
from pathlib import Path
from types import FrameType

from ..release import Release
from .settings import Settings

settings = Settings(Path(), Release.V0_4_1)  # replaced once, by `launch`, before anything reads it

STRING_FILENAME = "<project string>"
TOOL = Path(__file__).resolve().parent.parent
_STDLIB = Path(sysconfig.get_path("stdlib")).resolve()
# These act on behalf of their caller: `random.shuffle(tensor)` indexes as the project would.
_GO_BETWEENS = frozenset(
    {"bisect", "collections", "copy", "functools", "heapq", "logging", "pprint", "random", "statistics", "string"}
    | {"unittest"}
)


class _Owners(dict[str, bool | None]):
    """By code filename: `True` for the project, `False` for a library, `None` to ask the frame below."""

    def __missing__(self, filename: str) -> bool | None:
        path = Path(filename)
        module = path.relative_to(_STDLIB).parts[0].removesuffix(".py") if path.is_relative_to(_STDLIB) else ""
        # Old functions and types are unpickled through `pkgutil.resolve_name`, and must come back old.
        self[filename] = None if module in _GO_BETWEENS else module == "pkgutil"
        return self[filename]


owners = _Owners()


def is_calling(frame: FrameType | None) -> bool:
    while frame is not None:
        owner = owners[frame.f_code.co_filename]
        if owner is not None:
            return owner
        frame = frame.f_back
    return False


def wrote(function: object) -> bool:
    code = getattr(function, "__code__", None)
    return code is not None and owners[code.co_filename] is True


def nearest_frame() -> FrameType | None:
    """The innermost frame that is in one of the project's files."""
    frame: FrameType | None = sys._getframe(1)
    while frame is not None and (not owners[name := frame.f_code.co_filename] or name == STRING_FILENAME):
        frame = frame.f_back
    return frame


def relative_path(filename: str) -> str | None:
    """The file's path within the project, or `None` for installed code, even in a virtual environment there."""
    for path in (Path(os.path.abspath(filename)), Path(filename).resolve()):
        if path.is_relative_to(settings.root):
            relative = path.relative_to(settings.root)
            installed = not {"site-packages", "dist-packages"}.isdisjoint(relative.parts)
            if not installed and not any(path.is_relative_to(folder) for folder in _installations()):
                return relative.as_posix()
    return None


@functools.cache
def _installations() -> list[Path]:
    folders = [_STDLIB, TOOL, *map(Path, [sysconfig.get_path("scripts"), *site.getsitepackages()])]
    return [folder.resolve() for folder in folders if not settings.root.is_relative_to(folder.resolve())]
