# mypy: allow-untyped-defs, allow-untyped-calls, disable-error-code="operator"
"""Notice where equal values compete for a place. Which of them wins is up to the kernel, and old ones chose others."""

import torch

from .patching import wrap


class Ties(object):
    def __init__(self, journal, on_gpu):
        self.journal = journal
        self._tests = {"topk": _in_top, "sort": _in_order, "argsort": _in_order}
        self._tests.update(kthvalue=_at_rank, median=_at_choice, mode=_at_choice)
        if on_gpu:  # on the CPU the first of them won, as it does today
            self._tests.update(max=_at_choice, min=_at_choice, argmax=_at_position, argmin=_at_position)
        self._seen = set()

    def install(self):
        for name in self._tests:
            for owner in (torch.Tensor, torch):
                wrap(owner, name, self._checking(name))

    def _checking(self, name):
        def checked(original, *args, **kwargs):
            result = original(*args, **kwargs)
            if not self.journal.flags.busy and self.journal.is_project_calling():
                site = self.journal.site()
                if (name, site) not in self._seen and self._has_tie(name, result, args, kwargs):
                    self._seen.add((name, site))
                    self.journal.fact("tie", [name, site])
            return result

        return checked

    def _has_tie(self, name, result, args, kwargs):
        if not isinstance(result, tuple) and not name.startswith("arg"):
            return False  # it gives no positions
        with self.journal.looking(), torch.no_grad():
            try:
                return bool(self._tests[name](result, *args, **kwargs))
            except (IndexError, RuntimeError, TypeError):
                return False  # a tensor with no dimension or no element


def _has_equal_neighbours(values, dim):
    length = values.size(dim) - 1
    return (values.narrow(dim, 0, length) == values.narrow(dim, 1, length)).any()


def _in_top(result, input, k, dim=-1, largest=True, *others, **options):
    return _has_equal_neighbours(input.topk(min(k + 1, input.size(dim)), dim, largest)[0], dim)


def _in_order(result, input, dim=-1, *others, **options):
    return _has_equal_neighbours(result[0] if isinstance(result, tuple) else input.sort(dim)[0], dim)


def _at_choice(result, input, dim=-1, *others, **options):
    chosen = result[0] if result[0].ndim == input.ndim else result[0].unsqueeze(dim)
    return (input == chosen).sum() > chosen.numel()


def _at_rank(result, input, k, dim=-1, *others, **options):
    return _at_choice(result, input, dim)


def _at_position(result, input, dim=None, *others, **options):
    input, dim = (input.reshape(-1), 0) if dim is None else (input, dim)
    positions = result.reshape([1 if axis == dim % input.ndim else size for axis, size in enumerate(input.shape)])
    return _at_choice([input.gather(dim, positions)], input, dim)
