# mypy: allow-untyped-defs, allow-untyped-calls, disable-error-code="var-annotated"
"""The same random draws on every torch version and device.

Torch's own function runs first, to check its arguments and make the result. The values are then replaced from a
NumPy stream that depends on the program's seed, the size of the draw and how many such draws came before. The
distribution's parameters still act, so a port that changes one is seen.
"""

import weakref
import zlib
from collections import Counter, OrderedDict, defaultdict

import numpy as np
import torch

from .arrays import data_of, fill, is_tensor, to_array
from .gpu.types import tensor_classes
from .patching import caller_module, wrap

_SAVED_STATES = 16
_LOADER = "torch.utils.data.dataloader"
_LEFT_TO_TORCH = (
    "cauchy_",
    "geometric_",
    "log_normal_",
    "poisson",
    "_standard_gamma",
    "_sample_dirichlet",
    "rrelu",
    "alpha_dropout",
    "feature_alpha_dropout",
)


def _argument(args, kwargs, position, names, default=None):
    if position < len(args):
        return args[position]
    return next((kwargs[name] for name in names.split() if name in kwargs), default)


def _numbers(value):
    return to_array(value).astype("float64") if is_tensor(value) else value


def _bounds(limits, default_high):
    limits = [int(limit) for limit in limits if limit is not None]
    return ([0] + limits)[-2:] if limits else (0, default_high)


class Randomness(object):
    def __init__(self, journal):
        self.journal = journal
        self.seed, self.counts = 0, Counter()
        self._source = np.random.RandomState(0)
        self._parameters = defaultdict(dict)  # by size, then by id: (reference, name)
        self._saved = OrderedDict()
        self._seed_torch = torch.manual_seed

    def install(self):
        self._seed_torch(0)
        for module in (torch, torch.random):
            wrap(module, "manual_seed", self._on_seed)
            wrap(module, "get_rng_state", self._on_get_state)
            wrap(module, "set_rng_state", self._on_set_state)
        for owner in [torch, torch.nn.functional] + tensor_classes():
            for names, values in self._distributions():
                for name in names.split():
                    wrap(owner, name, self._replacing(values))
            for name in _LEFT_TO_TORCH:
                wrap(owner, name, self._on_native_draw)
        for name in ("dropout", "dropout1d", "dropout2d", "dropout3d"):
            wrap(torch.nn.functional, name, self._on_dropout)
        samplers = __import__("torch.utils.data.sampler", fromlist=["RandomSampler"])
        wrap(samplers.RandomSampler, "__iter__", self._on_shuffle)

    def name_parameter(self, parameter, name):
        """Draws into it get a stream of their own, from the start: they then shift no other draw."""
        if parameter.numel():
            same_size, key = self._parameters[parameter.numel()], id(parameter)
            same_size[key] = (weakref.ref(parameter, lambda reference: same_size.pop(key, None)), name)
            for family in ("uniform", "normal"):
                self.counts.pop((family, name), None)

    def reseed_torch(self):
        """For draws inside torch's C++ code. They agree only on the same torch and device."""
        self.journal.fact("native-draws")
        seed = self._next_seed("native", 0)
        torch.default_generator.manual_seed(seed)
        if getattr(torch.cuda, "_initialized", False):
            torch.cuda.manual_seed_all(seed)

    def _next_seed(self, family, identity):
        self.counts[family, identity] += 1
        text = "%d %s %s %d" % (self.seed, family, identity, self.counts[family, identity])
        return zlib.crc32(text.encode("ascii")) & 0xFFFFFFFF

    def _draw(self, family, shape, into=None):
        identity = size = int(np.prod(shape))
        if into is not None and size in self._parameters:
            address = data_of(into).data_ptr()  # looked up now, since `cuda()` gives a parameter other memory
            for reference, name in list(self._parameters[size].values()):
                parameter = reference()
                if parameter is not None and parameter.numel() == size and parameter.data.data_ptr() == address:
                    identity = name
        self._source.seed(self._next_seed(family, identity))
        return (self._source.standard_normal if family == "normal" else self._source.random_sample)(tuple(shape))

    def _like(self, family, tensor):
        return self._draw(family, tensor.size(), tensor)

    def _distributions(self):
        return (
            ("rand rand_like", lambda out, args, kwargs: self._unit(out)),
            ("randn randn_like", lambda out, args, kwargs: self._like("normal", out)),
            ("randperm", lambda out, args, kwargs: self._permutation(out.numel())),
            ("uniform_", self._uniform),
            ("normal_", self._normal_in_place),
            ("normal", self._normal),
            ("exponential_", self._exponential),
            ("bernoulli", self._bernoulli),
            ("bernoulli_", self._bernoulli_in_place),
            ("random_", self._random),
            ("randint randint_like", self._randint),
            ("multinomial", self._multinomial),
        )

    def _replacing(self, values):
        flags = self.journal.flags

        def replace(original, *args, **kwargs):
            own_generator = kwargs.get("generator") not in (None, torch.default_generator)
            if flags.busy or own_generator:
                return original(*args, **kwargs)
            if caller_module() == _LOADER:  # its seed, which the releases draw at other times
                return original(*args, **kwargs)
            out = kwargs.get("out")
            operands = [_numbers(arg) if arg is out and out is not None else arg for arg in args]
            flags.busy = True  # in 0.3 a Variable's method calls the tensor's
            try:
                result = original(*args, **kwargs)
                if is_tensor(result) and result.numel() and not getattr(result, "is_meta", False):
                    fill(result, values(result, operands, kwargs))
            finally:
                flags.busy = False
            return result

        return replace

    def _unit(self, out):
        """Few enough bits that float32 cannot round up to 1."""
        return np.floor(self._like("uniform", out) * 2**24) / 2**24

    def _permutation(self, size):
        return self._draw("order", (size,)).argsort()

    def _uniform(self, out, args, kwargs):
        low, high = float(_argument(args, kwargs, 1, "from", 0)), float(_argument(args, kwargs, 2, "to", 1))
        return low + (high - low) * self._unit(out)

    def _normal_in_place(self, out, args, kwargs):
        return self._normal(out, args[1:], kwargs)

    def _normal(self, out, args, kwargs):
        mean, std = (
            _numbers(_argument(args, kwargs, 0, "mean means", 0)),
            _numbers(_argument(args, kwargs, 1, "std", 1)),
        )
        mean, std = [np.reshape(x, tuple(out.size())) if np.size(x) == out.numel() else x for x in (mean, std)]
        return mean + std * self._like("normal", out)

    def _exponential(self, out, args, kwargs):
        return -np.log1p(-self._like("uniform", out)) / float(_argument(args, kwargs, 1, "lambd", 1))

    def _bernoulli(self, out, args, kwargs):
        chance = _argument(args, kwargs, 1, "p", _argument(args, kwargs, 0, "input"))
        return (self._unit(out) < _numbers(chance)).astype("uint8")

    def _bernoulli_in_place(self, out, args, kwargs):
        return (self._unit(out) < _numbers(_argument(args, kwargs, 1, "p", 0.5))).astype("uint8")

    def _integers(self, out, low, high):
        return low + np.floor(self._like("uniform", out) * (high - low)).astype("int64")

    def _random(self, out, args, kwargs):
        dtype = to_array(out).dtype
        largest = min(np.iinfo(dtype).max, 2**31 - 1) + 1 if dtype.kind in "iu" else 2 if dtype.kind == "b" else 2**24
        return self._integers(out, *_bounds(args[1:] + [kwargs.get("from"), kwargs.get("to")], largest))

    def _randint(self, out, args, kwargs):
        if is_tensor(args[0] if args else None) and tuple(args[0].size()) == tuple(out.size()) and len(args) > 1:
            args = args[1:]  # `randint_like`
        limits = [arg for arg in args if not isinstance(arg, (tuple, list)) and not (is_tensor(arg) and arg.dim())]
        limits = [kwargs.get("low")] + limits + [kwargs.get("high")]
        return self._integers(out, *_bounds(limits, 2))

    def _multinomial(self, out, args, kwargs):
        weights = np.atleast_2d(_numbers(_argument(args, kwargs, 0, "input")))
        samples = out.numel() // len(weights)
        if samples > 1 and not _argument(args, kwargs, 2, "replacement", False):
            return (-weights / -np.log1p(-self._draw("uniform", weights.shape))).argsort(1, "mergesort")[:, :samples]
        totals, points = weights.cumsum(1), self._draw("uniform", (len(weights), samples))
        return np.array([total.searchsorted(row * total[-1], "right") for total, row in zip(totals, points)])

    def _on_dropout(self, original, *args, **kwargs):
        tensor, chance = _argument(args, kwargs, 0, "input"), _argument(args, kwargs, 1, "p", 0.5)
        training = _argument(args, kwargs, 2, "training", original.__defaults__[1])  # the default changed in 1.0
        usual = len(args) <= 4 and set(kwargs) <= {"input", "p", "training", "inplace"} and isinstance(training, int)
        if not (usual and training and is_tensor(tensor) and 0 < chance < 1 and tensor.numel()):
            return original(*args, **kwargs)
        shape = tuple(tensor.size())
        if original.__name__ != "dropout":  # whole channels
            unbatched = hasattr(torch.nn.functional, "dropout1d") and (original.__name__, len(shape)) in (
                ("dropout1d", 2),
                ("dropout3d", 4),
            )
            kept = 1 if unbatched else 2
            shape = shape[:kept] + (1,) * (len(shape) - kept)
        mask = data_of(tensor).new(torch.Size(shape))
        fill(mask, (self._draw("uniform", shape) < 1 - float(chance)).view("uint8"))
        mask.div_(1 - float(chance))
        mask = torch.autograd.Variable(mask) if isinstance(tensor, torch.autograd.Variable) else mask
        return tensor.mul_(mask) if _argument(args, kwargs, 3, "inplace", False) else tensor * mask

    def _on_shuffle(self, original, sampler):
        """Today's sampler draws more than the old one did, from a generator of its own."""
        size = len(sampler.data_source)
        if getattr(sampler, "replacement", False) or len(sampler) != size:
            return original(sampler)
        return iter(self._permutation(size).tolist())

    def _on_native_draw(self, original, *args, **kwargs):
        self.reseed_torch()
        return original(*args, **kwargs)

    def _on_seed(self, original, seed):
        self.seed, self.counts = int(seed), Counter()
        return original(seed)

    def _on_get_state(self, original):
        state = original()
        self._saved[id(state)] = (state, self.seed, self.counts.copy())
        if len(self._saved) > _SAVED_STATES:
            self._saved.popitem(last=False)
        return state

    def _on_set_state(self, original, new_state):
        if id(new_state) in self._saved:
            _, self.seed, counts = self._saved[id(new_state)]
            self.counts = counts.copy()
        return original(new_state)
