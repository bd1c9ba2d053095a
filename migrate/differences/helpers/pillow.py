"""What Pillow 5 did."""


def old_convert(image, mode="L"):
    """As in Pillow 5, grey levels are rounded down."""
    import numpy
    from PIL import Image

    if mode != "L" or image.mode not in ("RGB", "RGBA", "CMYK", "P"):
        return image.convert(mode)
    weights, whole = ((299, 587, 114), 1000) if image.mode == "P" else ((19595, 38470, 7471), 65536)
    return Image.fromarray((numpy.asarray(image.convert("RGB")) @ weights // whole).astype("uint8"))


def old_to_grayscale(img, num_output_channels=1):
    return old_convert(img, "L").convert("RGB" if num_output_channels == 3 else "L")


class OldGrayscale:
    def __init__(self, num_output_channels=1):
        self.num_output_channels = num_output_channels

    def __call__(self, img):
        return old_to_grayscale(img, self.num_output_channels)


def old_open(*args, **kwargs):
    """As in Pillow 5, a 16-bit grey PNG has 32-bit pixels."""
    from PIL import Image

    image = Image.open(*args, **kwargs)
    return image.convert("I") if (image.format, image.mode) == ("PNG", "I;16") else image


def old_thumbnail(image, size, resample=3):
    """As in Pillow 5, the size is rounded down, and the image is resampled in one step."""
    width, height = image.size
    if width > size[0]:
        width, height = int(size[0]), int(max(height * size[0] / width, 1))
    if height > size[1]:
        width, height = int(max(width * size[1] / height, 1)), int(size[1])
    if (width, height) != image.size:
        image.draft(None, (width, height))
        image.im, image._size = image.resize((width, height), resample).im, (width, height)
        image.readonly = 0


def old_fit(image, size, method=0, bleed=0.0, centering=(0.5, 0.5)):
    """Pillow 5's ImageOps.fit, which cropped whole pixels and took the nearest by default."""
    bleed = bleed if 0 < bleed < 0.5 else 0
    margins = [int(bleed * side + 0.5) for side in image.size]
    width, height = (side - 2 * margin - bool(bleed) for side, margin in zip(image.size, margins))
    aspect = size[0] / size[1]
    kept = (int(aspect * height + 0.5), height) if width / height >= aspect else (width, int(width / aspect + 0.5))
    shares = [share if 0 <= share <= 1 else 0.5 for share in centering]
    left, top = (max(0, int(margins[axis] + ((width, height)[axis] - kept[axis]) * shares[axis])) for axis in (0, 1))
    return image.crop((left, top, left + kept[0], top + kept[1])).resize(size, method)


def font_size(font, text, direction=None, features=None):
    """Pillow's font.getsize."""
    return font.getbbox(text, direction=direction, features=features)[2:]


def font_size_multiline(font, text, direction=None, spacing=4, features=None):
    """Pillow's font.getsize_multiline."""
    widths = [font_size(font, line, direction, features)[0] for line in text.split("\n")]
    return max(widths), len(widths) * (font_size(font, "A")[1] + spacing) - spacing


def font_offset(font, text):
    """Pillow's font.getoffset."""
    return font.getbbox(text)[:2]


def multiline_text_size(draw, text, font=None, spacing=4, direction=None, features=None):
    """Pillow's draw.multiline_textsize."""
    return font_size_multiline(font or draw.getfont(), text, direction, spacing, features)


def text_size(draw, text, font=None, spacing=4, direction=None, features=None):
    """Pillow's draw.textsize."""
    if "\n" in text:
        return font_size_multiline(font or draw.getfont(), text, direction, spacing, features)
    return font_size(font or draw.getfont(), text, direction, features)
