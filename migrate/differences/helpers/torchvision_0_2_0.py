"""What torchvision 0.2.0 did, and 0.2.1 no longer."""


def old_to_tensor(pic):
    """As in torchvision 0.2.0, an array of any type is divided by 255."""
    import numpy
    from torchvision.transforms.functional import to_tensor

    is_unscaled = isinstance(pic, numpy.ndarray) and pic.ndim == 3 and pic.dtype != numpy.uint8
    return to_tensor(pic).float().div(255) if is_unscaled else to_tensor(pic)


class OldToTensor:
    def __call__(self, pic):
        return old_to_tensor(pic)


def old_make_grid(tensor, nrow=8, padding=2, normalize=False, value_range=None, scale_each=False, pad_value=0):
    """As in torchvision 0.2.0, a single image is not normalised, and a batch of one has a border."""
    from torch.nn.functional import pad
    from torchvision.utils import make_grid

    if not isinstance(tensor, list) and tensor.dim() < 4:
        return make_grid(tensor)
    grid = make_grid(tensor, nrow, padding, normalize, value_range, scale_each, pad_value)
    return pad(grid, [padding] * 4, value=pad_value) if len(tensor) == 1 else grid


def old_save_image(tensor, fp, *args, **kwargs):
    """As in torchvision 0.2.0, values are rounded down."""
    from PIL import Image

    grid = old_make_grid(tensor, *args, **kwargs)
    Image.fromarray(grid.mul(255).clamp(0, 255).byte().permute(1, 2, 0).cpu().numpy()).save(fp)
