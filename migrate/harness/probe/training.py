# mypy: allow-untyped-defs, allow-untyped-calls
"""Observe losses, gradients, optimisers, parameters and checkpoints."""

import numbers
import os

import numpy as np
import torch

from . import settings
from .arrays import data_of, describe, describe_all, fill, is_tensor, to_array
from .patching import wrap

DEFAULT_EPS = 1e-8
_MOST_TAPE_BYTES = 8 * 2**30


class Tape(object):
    """One run's gradients and parameters in full, for another run to take over at each step."""

    def __init__(self, journal, path, follow):
        self.journal, self.follow = journal, follow
        self._file = open(path, "rb" if follow else "wb")

    def exchange(self, tensors):
        for tensor in tensors:
            dense = tensor is not None and not data_of(tensor).is_sparse
            if self._file.closed:
                return
            if self.follow:
                self._read_into(tensor if dense else None)
            elif self._file.tell() > _MOST_TAPE_BYTES:
                self.journal.fact("tape-full", self.journal.steps.taken)
                self._file.close()
            else:
                np.save(self._file, to_array(tensor) if dense else np.zeros(0))
                self._file.flush()

    def _read_into(self, tensor):
        try:
            array = np.load(self._file)
        except (EOFError, IOError, ValueError):
            self._file.close()
            return
        if tensor is not None and array.size and array.shape == tuple(tensor.size()):
            fill(tensor, array)


class Training(object):
    def __init__(self, journal, steps, layers, tape_path, tape_use, kinks):
        """`tape_use` is "record", "follow", "record for Adam" or `None`."""
        self.journal, self.steps, self.layers = journal, steps, layers
        self._tape_path, self._tape_use, self._kinks = tape_path, tape_use, kinks
        self.tape = self._open_tape(tape_use) if journal.is_main else None
        self._schedulers = settings.Schedulers()
        self._names = {}  # by the id of a parameter
        self._on_tape = set()  # the ids of parameters that both runs have had in common
        self._has_updated = False
        self._stepping = None
        self._updating_by_hand = None

    def install(self):
        wrap(torch.autograd, "backward", self._on_backward)
        wrap(torch.autograd, "grad", self._on_grad)
        wrap(torch, "save", self._on_save)
        self._schedulers.install()
        self.steps.before_step, self.steps.after_step = self._before_step, self._after_step
        self.layers.before_outermost_call = self._after_update_by_hand

    def _open_tape(self, use):
        path = self._tape_path + self.journal.suffix
        if use == "record":
            open(self._tape_path, "ab").close()  # it says that the run has a tape, even if only a child's
            return Tape(self.journal, path, False)
        return Tape(self.journal, path, True) if use == "follow" and os.path.exists(path) else None

    def _is_observing(self):
        if not self.journal.is_main:
            self.journal.adopt()
            self.tape, self._has_updated = self._open_tape(self._tape_use), False
        return not self.journal.flags.busy

    def _on_backward(self, original, *args, **kwargs):
        outputs = args[0] if args else kwargs.get("tensors", kwargs.get("variables"))
        if not (is_tensor(outputs) or isinstance(outputs, (list, tuple))) or not self._is_observing():
            return original(*args, **kwargs)
        seeds = args[1] if len(args) > 1 else kwargs.get("grad_tensors", kwargs.get("grad_variables"))
        outputs = _listed(outputs)
        result = original(*args, **kwargs)
        with self.journal.looking():
            pairs = zip(outputs, _listed(seeds) + [None] * len(outputs))
            self.journal.values("loss", "", "", [describe("", _weighted(*pair)) for pair in pairs])
            if not self.steps.has_optimiser:  # otherwise only the gradients that reach a step matter
                self._observe_leaves(outputs)
        self.journal.backward_passes += 1
        return result

    def _on_grad(self, original, *args, **kwargs):
        result = original(*args, **kwargs)
        if self.journal.is_main and not self.journal.flags.busy:
            with self.journal.looking():
                self.journal.values("autograd.grad", "", "", describe_all(result))
        return result

    def _on_save(self, original, *args, **kwargs):
        result = original(*args, **kwargs)
        # Pickling a tensor calls `torch.save` on its storage, which has no leaves.
        if self.journal.is_main and not self.journal.flags.busy:
            with self.journal.looking():
                described = describe_all(args[0] if args else kwargs.get("obj"))
                if described:
                    self.journal.values("saved", "", "", described)
        return result

    def _observe_leaves(self, outputs):
        leaves = _leaves(outputs)
        ids = {id(leaf) for leaf in leaves}
        named = [(name, parameter) for name, parameter in self.layers.named_parameters() if id(parameter) in ids]
        known = {id(parameter) for _, parameter in named}
        named, order = self._by_role(named)
        others = sorted((leaf for leaf in leaves if id(leaf) not in known), key=lambda leaf: tuple(leaf.size()))
        labelled = named + [("tensor %d" % number, leaf) for number, leaf in enumerate(others, 1)]
        self._observe_gradients("by hand", labelled, order)
        if named and self._updating_by_hand is None:
            self._updating_by_hand = (named, order, [to_array(parameter) for _, parameter in named])

    def _after_update_by_hand(self):
        if self._updating_by_hand is not None:
            (named, order, old), self._updating_by_hand = self._updating_by_hand, None
            with self.journal.looking():
                self._observe_update("by hand", named, order, old, {})

    def _before_step(self, optimiser):
        self._stepping = None
        if not self._is_observing():
            return
        with self.journal.looking():
            pairs = [(group, p) for group in optimiser.param_groups for p in group["params"] if p.requires_grad]
            if self._tape_use == "record for Adam" and not self._has_updated and _is_default_adam(optimiser):
                self.tape = self._open_tape("record")  # its eps is sure to make the sides drift
            named, order = self._by_role(self._named([parameter for _, parameter in pairs]))
            key = "optimiser %d" % sum(parameter.numel() for _, parameter in named)
            rates = sorted({float(group["lr"]) for group, _ in pairs if group.get("lr") is not None})
            self._observe_gradients(key, named, order)
            self.journal.values("learning rate", key, type(optimiser).__name__, [describe("", rates)])
            self._observe_settings(key, optimiser)
            if self.tape:
                self.tape.exchange([parameter.grad for _, parameter in named])
            self._stepping = (key, named, order, [to_array(parameter) for _, parameter in named])

    def _after_step(self, optimiser):
        if self._stepping is not None:
            (key, named, order, old), self._stepping = self._stepping, None
            with self.journal.looking():
                self._observe_update(key, named, order, old, _default_adam_states(optimiser))
                if not self.steps.taken & (self.steps.taken - 1):  # what is wrong there shows in the next updates too
                    self._observe_state(key, named, order, optimiser)

    def _by_role(self, named):
        """Both runs then have them in one order. The second result gives each one's place in the program's own."""
        order = self.layers.in_role_order(named)
        return [named[position] for position in order], order

    def _observe_settings(self, key, optimiser):
        found = [("optimiser", type(optimiser).__name__, settings.of_optimiser(optimiser))]
        found += [(name, name, values) for name, values in self._schedulers.of(optimiser)]
        for kind, label, values in found:
            self.journal.values("setting", "%s %s" % (key, kind), label, [], settings=values)

    def _observe_state(self, key, named, order, optimiser):
        if isinstance(optimiser, torch.optim.LBFGS):  # its history follows from the updates, and amplifies rounding
            return
        states = [optimiser.state.get(parameter, {}) for _, parameter in named]
        for part in sorted({part for state in states for part in state if isinstance(part, str)}):
            kept = [
                n
                for n, state in enumerate(states)
                if is_tensor(state.get(part)) or isinstance(state.get(part), numbers.Real)
            ]
            described = [describe(named[n][0], states[n][part]) for n in kept]
            self.journal.values("state", "%s %s" % (key, part), part, described, order=[order[n] for n in kept])

    def _named(self, parameters):
        if any(id(parameter) not in self._names for parameter in parameters):
            self._names = {id(p): "parameter %d" % number for number, p in enumerate(parameters, 1)}
            self._names.update((id(parameter), name) for name, parameter in self.layers.named_parameters())
        return [(self._names[id(parameter)], parameter) for parameter in parameters]

    def _observe_gradients(self, key, named, order):
        """No gradient is the same as a zero gradient: `zero_grad` used to leave zeros."""
        described = [describe(name, np.zeros_like(to_array(p)) if p.grad is None else p.grad) for name, p in named]
        self.journal.values("gradient", key, "", described, order=order, kinks=self._kinks.take())

    def _observe_update(self, key, named, order, old, adam_states):
        self._has_updated = True
        new = [to_array(parameter) for _, parameter in named]
        changes = [after - before if after.shape == before.shape else after for after, before in zip(new, old)]
        details = {"default_adam": bool(adam_states), "norm": _norm(new), "order": order}
        values = old if self.tape else new  # on a tape, the update is judged by itself
        if self.tape:
            details["taken_over"] = self._on_tape.issuperset(id(parameter) for _, parameter in named)
            self._on_tape.update(id(parameter) for _, parameter in named)
        self.journal.values("parameter", key, "", [describe(n, x) for (n, _), x in zip(named, values)], **details)
        self.journal.values("step size", key, "", [describe("", _norm(changes))], **details)
        if not self.tape:
            return
        described = [describe(name, change) for (name, _), change in zip(named, changes)]
        if adam_states and self.tape.follow:
            for (name, parameter), change in zip(named, changes):
                described.append(describe(name, change * _old_eps_factor(adam_states.get(id(parameter)))))
        peaks = [float(np.abs(array).max()) if array.size else 0.0 for array in new]
        self.journal.values("update", key, "", described, peaks=peaks, **details)
        self.tape.exchange([parameter for _, parameter in named])


def _listed(values):
    return [values] if values is None or is_tensor(values) else list(values)


def _weighted(output, seed):
    """`loss.backward(minus_one)` and `(-loss).backward()` are the same thing."""
    values = to_array(output)
    if seed is not None:
        weights = to_array(seed)
        values = values * (weights.reshape(values.shape) if weights.size == values.size else weights.reshape(-1)[:1])
    return np.asarray(values.sum())


def _norm(arrays):
    flat = [array.reshape(-1) for array in arrays]
    with np.errstate(all="ignore"):
        return float(
            np.sqrt(
                sum(abs(np.einsum("i,i", array, array, dtype="float64")) for array in flat if array.dtype.kind == "f")
            )
        )


def _leaves(outputs):
    pending, seen, found = [output.grad_fn for output in outputs], set(), []
    while pending:
        node = pending.pop()
        if node is not None and node not in seen:
            seen.add(node)
            pending.extend(following for following, _ in node.next_functions)
            if type(node).__name__ == "AccumulateGrad":
                found.append(node.variable)
    return found


def _is_default_adam(optimiser):
    groups = optimiser.param_groups if isinstance(optimiser, torch.optim.Adam) else ()
    return any(group["eps"] == DEFAULT_EPS for group in groups)


def _default_adam_states(optimiser):
    if not _is_default_adam(optimiser):
        return {}
    return {
        id(parameter): (group["betas"][1], optimiser.state[parameter])
        for group in optimiser.param_groups
        for parameter in group["params"]
        if group["eps"] == DEFAULT_EPS and parameter in optimiser.state
    }


def _old_eps_factor(entry):
    """Old Adam added `eps` before the bias correction. This turns today's update into that one."""
    if not entry or "exp_avg_sq" not in entry[1]:
        return 1
    beta, state = entry
    root = np.sqrt(to_array(state.get("max_exp_avg_sq", state["exp_avg_sq"])))
    return (root + DEFAULT_EPS * float(np.sqrt(1 - beta ** float(state["step"])))) / (root + DEFAULT_EPS)
