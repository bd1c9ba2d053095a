"""Pillow 5."""

from functools import partial
from typing import Any

from ...differences import StandIn
from ...differences.libraries.pillow import CORNERS, DEEP_PNG, FONT_SIZES, GREY, TEXT_SIZES, THUMBNAIL, WIDE_PNG
from ..runtime.importing import when_imported
from ..runtime.switches import Function, replaces
from ..tracing.recorder import relied
from .stand_ins import call_in_place_of, helper


def _is_pillow(module: Any) -> bool:
    """As opposed to a project's own copy."""
    return hasattr(getattr(module, "Image", None), "Resampling") or hasattr(module, "Resampling")


def _call_helper(entry: StandIn, name: str, modern: Function, /, *args: Any, **kwargs: Any) -> Any:
    relied(entry.rule, entry.name)
    return helper(entry.helpers[name])(*args, **kwargs)


def _restore_images(image: Any) -> None:
    if not _is_pillow(image):
        return

    @replaces(image.Image, "resize")
    def resize(modern: Function, self: Any, size: Any, *args: Any, **kwargs: Any) -> Any:
        if not args and "resample" not in kwargs:
            kwargs["resample"] = image.NEAREST
            if self.mode not in ("1", "P") and tuple(size) != self.size:
                relied("pillow", "resize took the nearest pixel by default, and is bicubic today")
        return modern(self, size, *args, **kwargs)

    @replaces(image.Image, "convert")
    def convert(modern: Function, self: Any, *args: Any, **kwargs: Any) -> Any:
        if (args, kwargs) in ((("L",), {}), ((), {"mode": "L"})):
            return call_in_place_of(GREY, "convert", modern, self, "L")
        return modern(self, *args, **kwargs)

    @replaces(image, "open")
    def open_image(modern: Function, *args: Any, **kwargs: Any) -> Any:
        opened = helper(DEEP_PNG.helpers["open"])(*args, **kwargs)
        if opened.format is None:  # it was converted
            relied(DEEP_PNG.rule, DEEP_PNG.name)
        return opened

    @replaces(image.Image, "save")
    def save(modern: Function, self: Any, fp: Any, format: str | None = None, **options: Any) -> Any:
        if self.mode == "I" and (format or str(getattr(fp, "name", fp))).lower().endswith("png"):
            relied(WIDE_PNG.rule, WIDE_PNG.name)
            self = self.convert("I;16")
        return modern(self, fp, format, **options)

    replaces(image.Image, "thumbnail")(partial(_call_helper, THUMBNAIL, "thumbnail"))


def _restore_operations(operations: Any) -> None:
    replaces(operations, "grayscale", when=_is_pillow(operations))(partial(call_in_place_of, GREY, "grayscale"))


def _restore_fonts(fonts: Any) -> None:
    for name in FONT_SIZES.helpers if _is_pillow(fonts) else ():
        classes = (fonts.ImageFont, fonts.FreeTypeFont, fonts.TransposedFont)
        replaces(classes, name)(partial(_call_helper, FONT_SIZES, name))


def _restore_drawing(drawing: Any) -> None:
    if not _is_pillow(drawing):
        return
    for name in TEXT_SIZES.helpers:
        replaces(drawing.ImageDraw, name)(partial(_call_helper, TEXT_SIZES, name))

    @replaces(drawing.ImageDraw, "rectangle")
    def rectangle(modern: Function, self: Any, xy: Any, *args: Any, **kwargs: Any) -> Any:
        left, top, right, bottom = (*xy[0], *xy[1]) if len(xy) == 2 else xy
        if right < left or bottom < top:
            relied(CORNERS.rule, CORNERS.name)
            xy = (min(left, right), min(top, bottom), max(left, right), max(top, bottom))
        return modern(self, xy, *args, **kwargs)


when_imported("PIL.Image", _restore_images)
when_imported("PIL.ImageOps", _restore_operations)
when_imported("PIL.ImageFont", _restore_fonts)
when_imported("PIL.ImageDraw", _restore_drawing)
