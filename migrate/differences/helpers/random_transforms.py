"""torchvision's random transforms with the draws of 0.2. Attributes have today's names, as the runtime fills them in."""


class OldRandomHorizontalFlip:
    """As in torchvision 0.2, it follows random.seed."""

    def __init__(self, p=0.5):
        self.p = p

    def __call__(self, image):
        import random

        from torchvision.transforms.functional import hflip

        return hflip(image) if random.random() < self.p else image


class OldRandomVerticalFlip:
    """As in torchvision 0.2, it follows random.seed."""

    def __init__(self, p=0.5):
        self.p = p

    def __call__(self, image):
        import random

        from torchvision.transforms.functional import vflip

        return vflip(image) if random.random() < self.p else image


class OldRandomGrayscale:
    """As in torchvision 0.2, it follows random.seed."""

    def __init__(self, p=0.1):
        self.p = p

    def __call__(self, image):
        import random

        return image.convert("L").convert("RGB") if random.random() < self.p and image.mode != "L" else image


class OldRandomApply:
    """As in torchvision 0.2, it follows random.seed."""

    def __init__(self, transforms, p=0.5):
        self.transforms, self.p = transforms, p

    def __call__(self, image):
        import random

        for transform in self.transforms if random.random() <= self.p else ():
            image = transform(image)
        return image


class OldRandomCrop:
    """As in torchvision 0.2, it follows random.seed, and pads a small image only as far as is needed."""

    def __init__(self, size, padding=0, pad_if_needed=False, fill=0, padding_mode="constant"):
        self.size = size if hasattr(size, "__len__") else (int(size), int(size))
        self.padding, self.pad_if_needed, self.fill, self.padding_mode = padding, pad_if_needed, fill, padding_mode

    @staticmethod
    def get_params(img, output_size):
        import random

        (width, height), (rows, columns) = img.size, output_size
        if (height, width) == (rows, columns):
            return 0, 0, rows, columns
        return random.randint(0, height - rows), random.randint(0, width - columns), rows, columns

    def __call__(self, image):
        from torchvision.transforms.functional import crop, pad

        if self.padding:
            image = pad(image, self.padding, self.fill, self.padding_mode)
        if self.pad_if_needed:
            margins = [max(0, (wanted - has + 1) // 2) for wanted, has in zip(self.size[::-1], image.size)]
            image = pad(image, margins, self.fill, self.padding_mode)
        return crop(image, *self.get_params(image, self.size))


class OldRandomResizedCrop:
    """As in torchvision 0.2, it follows random.seed, turns half of the boxes, and falls back on the central square."""

    def __init__(self, size, scale=(0.08, 1.0), ratio=(3 / 4, 4 / 3), interpolation=2):
        self.size = size if hasattr(size, "__len__") else (size, size)
        self.scale, self.ratio, self.interpolation = scale, ratio, interpolation

    @staticmethod
    def get_params(img, scale, ratio):
        import random

        width, height = img.size
        for _ in range(10):
            area, aspect = random.uniform(*scale) * (width * height), random.uniform(*ratio)
            sides = round((area * aspect) ** 0.5), round((area / aspect) ** 0.5)
            columns, rows = sides[::-1] if random.random() < 0.5 else sides
            if columns <= width and rows <= height:
                return random.randint(0, height - rows), random.randint(0, width - columns), rows, columns
        side = min(width, height)
        return (height - side) // 2, (width - side) // 2, side, side

    def __call__(self, image):
        from torchvision.transforms.functional import resized_crop

        return resized_crop(image, *self.get_params(image, self.scale, self.ratio), self.size, self.interpolation)


class OldRandomRotation:
    """As in torchvision 0.2.1, it follows random.seed."""

    def __init__(self, degrees, interpolation=0, expand=False, center=None, fill=0):
        self.degrees = degrees if hasattr(degrees, "__len__") else (-degrees, degrees)
        self.interpolation, self.expand, self.center, self.fill = interpolation, expand, center, fill

    @staticmethod
    def get_params(degrees):
        import random

        return random.uniform(*degrees)

    def __call__(self, image):
        from torchvision.transforms.functional import rotate

        return rotate(image, self.get_params(self.degrees), self.interpolation, self.expand, self.center, self.fill)


class NumpyRandomRotation(OldRandomRotation):
    """As in torchvision 0.2.0, it follows numpy.random.seed."""

    @staticmethod
    def get_params(degrees):
        import numpy

        return numpy.random.uniform(*degrees)


class OldColorJitter:
    """As in torchvision 0.2.1, it follows random.seed, and get_params gives a transform."""

    generator = "random"

    def __init__(self, brightness=0, contrast=0, saturation=0, hue=0):
        self.brightness, self.contrast, self.saturation, self.hue = brightness, contrast, saturation, hue

    @classmethod
    def get_params(cls, brightness, contrast, saturation, hue):
        from functools import partial
        from importlib import import_module

        from torchvision.transforms import Compose, functional

        random, steps = import_module(cls.generator), []
        for name, span in {
            "brightness": brightness,
            "contrast": contrast,
            "saturation": saturation,
            "hue": hue,
        }.items():
            if span:
                if not hasattr(span, "__len__"):
                    span = (-span, span) if name == "hue" else (max(0, 1 - span), 1 + span)
                steps.append(
                    partial(getattr(functional, f"adjust_{name}"), **{f"{name}_factor": random.uniform(*span)})
                )
        random.shuffle(steps)
        return Compose(steps)

    def __call__(self, image):
        return self.get_params(self.brightness, self.contrast, self.saturation, self.hue)(image)


class NumpyColorJitter(OldColorJitter):
    """As in torchvision 0.2.0, it follows numpy.random.seed."""

    generator = "numpy.random"


def old_affine(img, angle, translate, scale, shear, resample=0, fillcolor=None):
    """torchvision 0.2.1's affine, which had another centre and another kind of shear."""
    from math import cos, radians, sin

    from PIL import Image

    turn, slant, size = radians(angle), radians(angle + shear), scale * cos(radians(shear))
    x, y = ((side + 1) / 2 for side in img.size)
    inverse = []
    for a, b, centre in ((cos(slant) / size, sin(slant) / size, x), (-sin(turn) / size, cos(turn) / size, y)):
        inverse += [a, b, centre - (a * (x + translate[0]) + b * (y + translate[1]))]
    return img.transform(img.size, Image.AFFINE, inverse, resample, fillcolor=fillcolor)


class OldRandomAffine:
    """torchvision 0.2.1's RandomAffine, which follows random.seed."""

    def __init__(self, degrees, translate=None, scale=None, shear=None, resample=0, fillcolor=0):
        self.degrees, self.shear = ((-x, x) if isinstance(x, (int, float)) else x for x in (degrees, shear))
        self.translate, self.scale, self.resample, self.fillcolor = translate, scale, resample, fillcolor

    @staticmethod
    def get_params(degrees, translate, scale_ranges, shears, img_size):
        from random import uniform

        angle = uniform(*degrees)
        limits = [share * side for share, side in zip(translate or (), img_size)]
        shift = tuple(round(uniform(-limit, limit)) for limit in limits) or (0, 0)
        return angle, shift, uniform(*scale_ranges) if scale_ranges else 1.0, uniform(*shears) if shears else 0.0

    def __call__(self, image):
        drawn = self.get_params(self.degrees, self.translate, self.scale, self.shear, image.size)
        return old_affine(image, *drawn, self.resample, self.fillcolor)
