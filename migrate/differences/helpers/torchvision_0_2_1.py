"""What torchvision 0.2.1 did, and for the most part 0.2.0 too."""


def old_save_image(tensor, fp, nrow=8, padding=2, normalize=False, value_range=None, scale_each=False, pad_value=0):
    """As in torchvision 0.2.1, values are rounded down, and normalised to just under 1."""
    import torch
    from PIL import Image
    from torchvision.utils import make_grid

    images = (torch.stack(tensor) if isinstance(tensor, list) else tensor).detach().clone()
    if normalize is True:
        for part in images if scale_each is True and images.dim() == 4 else [images]:
            low, high = value_range or (float(part.min()), float(part.max()))
            part.clamp_(low, high).sub_(low).div_(high - low + 1e-5)
    grid = make_grid(images, nrow, padding, pad_value=pad_value)
    Image.fromarray(grid.mul(255).clamp(0, 255).byte().permute(1, 2, 0).cpu().numpy()).save(fp)


def old_to_pil_image(pic, mode=None):
    """As in torchvision 0.2, a float32 array with one channel keeps its values."""
    import numpy
    from torchvision.transforms.functional import to_pil_image

    is_float_map = isinstance(pic, numpy.ndarray) and pic.dtype == numpy.float32 and pic.shape[2:] == (1,)
    return to_pil_image(pic, "F" if is_float_map else mode)


class OldToPILImage:
    def __init__(self, mode=None):
        self.mode = mode

    def __call__(self, pic):
        return old_to_pil_image(pic, self.mode)


def old_pad(img, padding, fill=0, padding_mode="constant"):
    """As in torchvision 0.2, Pillow reads the colour: it can be a name, and one number fills only the red channel."""
    from PIL import Image, ImageOps
    from torchvision.transforms.functional import pad

    if padding_mode == "constant" and isinstance(fill, (int, str)) and fill and isinstance(img, Image.Image):
        return ImageOps.expand(img, padding, fill)
    return pad(img, padding, fill, padding_mode)


class OldPad:
    def __init__(self, padding, fill=0, padding_mode="constant"):
        self.padding, self.fill, self.padding_mode = padding, fill, padding_mode

    def __call__(self, img):
        return old_pad(img, self.padding, self.fill, self.padding_mode)


def old_center_crop(img, output_size):
    """As in torchvision 0.2, which placed an image that is too small by another rounding."""
    from torchvision.transforms.functional import crop, get_image_size

    rows, columns = output_size if hasattr(output_size, "__len__") else (int(output_size), int(output_size))
    width, height = get_image_size(img)
    return crop(img, round((height - rows) / 2), round((width - columns) / 2), rows, columns)


class OldCenterCrop:
    def __init__(self, size):
        self.size = size

    def __call__(self, img):
        return old_center_crop(img, self.size)


def old_adjust_gamma(img, gamma, gain=1):
    """As in torchvision 0.2, values are rounded down."""
    table = [min(255, int(255 * gain * (level / 255) ** gamma)) for level in range(256)]
    return img.convert("RGB").point(table * 3).convert(img.mode)


def linear_transformation(transformation_matrix, mean_vector=None):
    """torchvision's LinearTransformation, which had no mean to subtract."""
    from torchvision.transforms import LinearTransformation

    zeros = transformation_matrix.new_zeros(len(transformation_matrix))
    return LinearTransformation(transformation_matrix, zeros if mean_vector is None else mean_vector)


class NormalizeChannels:
    """torchvision's Normalize as it was: in place, and as far as both the channels and the means go."""

    def __init__(self, mean, std):
        self.mean, self.std = mean, std

    def __call__(self, image):
        for channel, mean, std in zip(image, self.mean, self.std):
            channel.sub_(mean).div_(std)
        return image


def with_old_layers(model):
    """Give a model of torchvision's the children and the pooling that it had in 0.2."""
    from torch import nn
    from torchvision import models

    unlisted = {}  # forward calls these, but they are no children
    if isinstance(model, models.ResNet):
        model.avgpool = nn.AvgPool2d(7, stride=1)
    elif isinstance(model, (models.VGG, models.AlexNet)):
        unlisted = {"avgpool": nn.Identity()}
    elif isinstance(model, models.Inception3):
        model.Mixed_7c.dropout = model.dropout  # so that train() and eval() reach it
        unlisted = {
            "maxpool1": model.maxpool1,
            "maxpool2": model.maxpool2,
            "avgpool": nn.AvgPool2d(8),
            "dropout": model.dropout,
        }
    for name, layer in unlisted.items():
        delattr(model, name)
        vars(model)[name] = layer
    return model
