"""What tensorboardX 1.2 did."""


def channels_first(image):
    """For add_image, which wants C x H x W. It took an array as H x W x C, and a tensor as H x W or a batch too."""
    import numpy as np
    from tensorboardX.utils import make_grid

    if isinstance(image, np.ndarray):
        return image.transpose(2, 0, 1) if image.ndim == 3 and image.shape[2] <= 4 else image
    if image.dim() == 4:
        return make_grid(image.detach().cpu().numpy())
    return image[None] if image.dim() == 2 else image
