"""What layers started from."""


def with_old_init(layer):
    """Start a norm or a convolution from the distribution that PyTorch 0.4 used."""
    from torch import nn

    if isinstance(layer, nn.modules.batchnorm._NormBase) and layer.affine:
        nn.init.uniform_(layer.weight)
    elif isinstance(layer, nn.modules.conv._ConvNd) and layer.in_channels != layer.weight.size(1):
        bound = (layer.in_channels * layer.weight[0, 0].numel()) ** -0.5
        for parameter in layer.parameters(recurse=False):
            nn.init.uniform_(parameter, -bound, bound)
    return layer
