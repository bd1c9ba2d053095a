"""The image functions of `scipy.misc`, over Pillow."""


def scipy_bytescale(data, cmin=None, cmax=None, high=255, low=0):
    """scipy.misc.bytescale: anything but uint8 is stretched, so that cmin becomes low and cmax becomes high."""
    import numpy as np

    if data.dtype == np.uint8:
        return data
    darkest = data.min() if cmin is None else cmin
    spread = float((data.max() if cmax is None else cmax) - darkest)
    if spread < 0 or not 0 <= low <= high <= 255:
        raise ValueError("cmin <= cmax and 0 <= low <= high <= 255 must hold")
    stretched = (data - np.asarray(darkest).item()) * (float(high - low) / (spread or 1)) + low
    return (np.clip(stretched, low, high) + 0.5).astype(np.uint8)


def scipy_toimage(arr, high=255, low=0, cmin=None, cmax=None, pal=None, mode=None, channel_axis=None):
    """scipy.misc.toimage: the values are stretched to 0..255, unless they are uint8 or the mode is F."""
    import numpy as np
    from PIL import Image

    values = np.asarray(arr)
    if values.ndim == 3:
        if channel_axis is None:
            channel_axis = values.shape.index(3 if 3 in values.shape else 4)
        values = np.moveaxis(values, channel_axis, 2)
        modes = {3: ("RGB", "YCbCr"), 4: ("RGBA", "CMYK")}.get(values.shape[2], ())
    else:
        modes = ("L", "P", "F", "I") if values.ndim == 2 else ()
    if not modes or mode not in (None, *modes):
        raise ValueError(f"an array of shape {values.shape} makes no image of mode {mode}")
    if mode == "F":
        return Image.fromarray(values.astype(np.float32))
    if mode == "I":
        darkest, brightest = values.min() if cmin is None else cmin, values.max() if cmax is None else cmax
        stretched = (values * 1.0 - darkest) * (high - low) / (brightest - darkest) + low
        return Image.fromarray(stretched.astype(np.int32))
    pixels = scipy_bytescale(values, cmin, cmax, high, low)
    image = Image.frombytes(mode or modes[0], pixels.shape[1::-1], pixels.tobytes())
    if values.ndim == 2 and (pal is not None or mode == "P"):
        image.putpalette(np.asarray(np.arange(256).repeat(3) if pal is None else pal, np.uint8).tobytes())
    return image


def scipy_fromimage(im, flatten=False, mode=None):
    """scipy.misc.fromimage: a palette gives its colours, and flatten gives grey as float32."""
    import numpy as np

    if im.format == "PNG" and im.mode == "I;16":
        im = im.convert("I")  # as Pillow then opened it
    if mode is None and im.mode == "P":
        mode = "RGBA" if "transparency" in im.info else "RGB"
    if mode not in (None, im.mode):
        im = im.convert(mode)
    return np.array(im.convert("F" if flatten else "L") if flatten or im.mode == "1" else im)


def scipy_imread(name, flatten=False, mode=None):
    from PIL import Image

    with Image.open(name) as image:
        return scipy_fromimage(image, flatten, mode)


def scipy_imsave(name, arr, format=None):
    scipy_toimage(arr, channel_axis=2).save(name, format)


def scipy_resampling(interp):
    from PIL import Image

    return Image.Resampling["BICUBIC" if interp == "cubic" else interp.upper()]


def scipy_imresize(arr, size, interp="bilinear", mode=None):
    """scipy.misc.imresize: size is (height, width), a fraction, or a whole number of per cent."""
    import numbers

    image = scipy_toimage(arr, mode=mode)
    if isinstance(size, numbers.Real):
        factor = size / 100 if isinstance(size, numbers.Integral) else float(size)
        size = image.height * factor, image.width * factor
    return scipy_fromimage(image.resize((int(size[1]), int(size[0])), scipy_resampling(interp)))


def scipy_imrotate(arr, angle, interp="bilinear"):
    return scipy_fromimage(scipy_toimage(arr).rotate(angle, scipy_resampling(interp)))
