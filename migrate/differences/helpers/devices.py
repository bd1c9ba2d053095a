def copied_to_cpu(value):
    """NumPy cannot read a tensor on the GPU, by itself or in a list."""
    from collections import deque

    import torch

    if type(value) in (list, tuple, deque):
        return type(value)(map(copied_to_cpu, value))
    return value.cpu() if torch.is_tensor(value) else value


def shuffle_vector(shuffle, vector):
    """Shuffle a vector in place, on any device."""
    values = vector.cpu()
    shuffle(values.numpy())
    vector.copy_(values)


class CpuOrder:
    """The order of a sampler, drawn on the CPU even if the default tensor type is a CUDA one."""

    def __init__(self, sampler):
        self.sampler = sampler

    def __len__(self):
        return len(self.sampler)

    def __iter__(self):
        import torch

        with torch.device("cpu"):
            return iter(list(self.sampler))


def shuffling_on_cpu(loader):
    """torch's own samplers draw from a CPU generator, which fails if the default tensor type is a CUDA one."""
    from torch.utils.data import DistributedSampler, RandomSampler

    if type(getattr(loader.batch_sampler, "sampler", None)) in (RandomSampler, DistributedSampler):
        loader.batch_sampler.sampler = CpuOrder(loader.batch_sampler.sampler)
    return loader


def replica_named_parameters(module):
    """`module.named_parameters()`, which is empty in the copies that DataParallel makes for several GPUs."""
    if not hasattr(module, "_former_parameters"):
        return module.named_parameters()
    found = {}
    for path, part in module.named_modules():
        for name, parameter in part._former_parameters.items():
            found.setdefault(id(parameter), ((path + "." + name).lstrip("."), parameter))
    return iter(found.values())


def replica_parameters(module):
    """`module.parameters()`, which is empty in the copies that DataParallel makes for several GPUs."""
    if not hasattr(module, "_former_parameters"):
        return module.parameters()
    return (parameter for _, parameter in replica_named_parameters(module))


def with_backward(rnn, forward=None):
    """cuDNN has a backward pass only in training mode, which without dropout gives the results of eval mode."""
    import torch

    def call(*args, **kwargs):
        dropout = rnn.dropout
        rnn.training, rnn.dropout = True, 0.0
        try:
            return (forward or rnn)(*args, **kwargs)
        finally:
            rnn.training, rnn.dropout = False, dropout

    is_refused = isinstance(rnn, torch.nn.RNNBase) and not rnn.training and torch.is_grad_enabled()
    return call if is_refused else forward or rnn


def assign_last_wins(tensor, indices, values):
    """`tensor[indices] = values`, where the last value wins on every device if indices repeat."""
    import torch

    if torch.is_tensor(values) and all(getattr(i, "dtype", None) == torch.int64 and i.numel() for i in indices):
        indices = torch.broadcast_tensors(*[index.to(tensor.device) for index in indices])
        places = torch.stack([index.reshape(-1) % tensor.size(dim) for dim, index in enumerate(indices)])
        places, place_of = places.unique(dim=1, return_inverse=True)
        order = torch.arange(len(place_of), device=tensor.device)
        last = order.new_zeros(places.size(1)).scatter_reduce(0, place_of, order, "amax")
        given, values = values, tensor.new_zeros(indices[0].shape + tensor.shape[len(indices) :])
        values[...] = given
        rows = values.data.view(len(order), -1)  # through `data`, so that each value keeps its gradient
        rows.copy_(rows[last[place_of]])
    tensor[tuple(indices)] = values
