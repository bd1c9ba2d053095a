"""Pillow 5."""

import sys
from typing import Any

from ..runtime.importing import when_imported
from ..runtime.switches import Function, provide, replaces
from ..tracing.recorder import relied

_FILTERS = {"ANTIALIAS": "LANCZOS", "CUBIC": "BICUBIC", "LINEAR": "BILINEAR"}


def _restore(image: Any) -> None:
    if not hasattr(image, "Resampling"):  # a project's own copy
        return
    for old, new in _FILTERS.items():
        provide(image, old, getattr(image, new), "pillow")
    for module in (image, sys.modules["PIL"]):
        provide(module, "PILLOW_VERSION", image.__version__, "pillow")

    @replaces(image.Image, "resize")
    def resize(modern: Function, self: Any, size: Any, *args: Any, **kwargs: Any) -> Any:
        if not args and "resample" not in kwargs:
            kwargs["resample"] = image.NEAREST
            if self.mode not in ("1", "P") and tuple(size) != self.size:
                relied("pillow", "resize took the nearest pixel by default, and is bicubic today")
        return modern(self, size, *args, **kwargs)


when_imported("PIL.Image", _restore)
