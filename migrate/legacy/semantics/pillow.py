"""Pillow 5."""

from typing import Any

from ..runtime.importing import when_imported
from ..runtime.switches import Function, replaces
from ..tracing.recorder import relied


def _restore(image: Any) -> None:
    if not hasattr(image, "Resampling"):  # a project's own copy
        return

    @replaces(image.Image, "resize")
    def resize(modern: Function, self: Any, size: Any, *args: Any, **kwargs: Any) -> Any:
        if not args and "resample" not in kwargs:
            kwargs["resample"] = image.NEAREST
            if self.mode not in ("1", "P") and tuple(size) != self.size:
                relied("pillow", "resize took the nearest pixel by default, and is bicubic today")
        return modern(self, size, *args, **kwargs)


when_imported("PIL.Image", _restore)
