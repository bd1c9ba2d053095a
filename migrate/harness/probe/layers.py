# mypy: allow-untyped-defs, allow-untyped-calls, disable-error-code="var-annotated"
"""Observe what each module returns, and know modules and parameters by name."""

import itertools
import threading
import weakref

import torch

from . import settings
from .arrays import describe, describe_all
from .devices import gpu_was_used
from .patching import wrap

_LARGE_BUFFER = 2**16  # one with more elements is looked at less and less often


class _Calls(threading.local):
    depth = 0


class Layers(object):
    def __init__(self, journal):
        self.journal = journal
        self.before_outermost_call = lambda: None
        self._modules = {}  # by id: (order of creation, reference); a module may be unhashable
        self._identities = {}  # by id
        self._first_calls = {}  # by id: the turn of each module's first call
        self._buffers_seen = {}  # by id: the step
        self._order = itertools.count()
        self._calls = _Calls()

    def install(self):
        for name in ("__init__", "__setstate__"):
            wrap(torch.nn.Module, name, self._on_new_module)
        wrap(torch.nn.Module, "__call__", self._on_call)

    def named_parameters(self):
        """Those of every live module, oldest module first: a list of (name, parameter)."""
        found, seen = [], set()
        for path, module in self._paths():
            for name, parameter in vars(module).get("_parameters", {}).items():
                if parameter is not None and id(parameter) not in seen:
                    seen.add(id(parameter))
                    found.append(("%s.%s" % (path, name), parameter))
        return found

    def in_role_order(self, named):
        """The positions of (name, parameter) pairs in an order that renaming and reordering the layers leave alone."""
        turns = {}
        for key, turn in sorted(self._first_calls.copy().items(), key=lambda pair: -pair[1]):
            module = self._modules[key][1]() if key in self._modules else None
            turns.update(
                (id(p), turn) for p in (vars(module).get("_parameters", {}) if module is not None else {}).values()
            )
        roles = [(parameter.numel(), turns.get(id(parameter), float("inf"))) for _, parameter in named]
        return sorted(range(len(named)), key=roles.__getitem__)

    def _paths(self):
        live = [reference() for _, reference in sorted(self._modules.copy().values(), key=lambda entry: entry[0])]
        live = [module for module in live if module is not None]
        parents = {}
        for module in live:
            for name, child in vars(module).get("_modules", {}).items():
                parents.setdefault(id(child), (module, name))

        def path(module, depth):
            if id(module) not in parents or depth > len(live):
                return type(module).__name__
            parent, name = parents[id(module)]
            return "%s.%s" % (path(parent, depth + 1), name)

        return [(path(module, 0), module) for module in live]

    def _on_new_module(self, original, *args, **kwargs):
        self._register(args[0])
        return original(*args, **kwargs)

    def _register(self, module):
        key = id(module)

        def forget(reference):
            for known in (self._modules, self._identities, self._first_calls, self._buffers_seen):
                known.pop(key, None)

        if key not in self._modules:
            self._modules[key] = (next(self._order), weakref.ref(module, forget))

    def _identity(self, module):
        if id(module) not in self._identities:
            self._register(module)
            for path, other in self._paths():
                if id(other) not in self._identities and (other is module or "." in path):
                    self._identities[id(other)] = self._identify(other, path)
        return self._identities[id(module)]

    def _identify(self, module, path):
        """The key by which calls are matched leaves names out, since a port may change them."""
        kind = type(module).__name__
        own = sorted(p.numel() for p in vars(module).get("_parameters", {}).values() if _is_sized(p))
        is_layer = bool(own) and type(module).__module__.startswith("torch.")
        size = sum(p.numel() for p in module.parameters() if _is_sized(p)) if "_parameters" in vars(module) else 0
        code = getattr(getattr(type(module), "forward", None), "__code__", None)
        file = code and self.journal.project_path(code.co_filename)
        details = {"class_name": kind, "size": size, "is_layer": is_layer}
        details["defined"] = (file, code.co_firstlineno) if code and file else None
        key = "layer %s" % "+".join(map(str, own)) if is_layer else "%s %d" % (kind, size)
        return key, path if path == kind else "%s (%s)" % (path, kind), details

    def _on_call(self, original, *args, **kwargs):
        module, calls, journal = args[0], self._calls, self.journal
        if journal.flags.busy or not journal.is_main:
            return original(*args, **kwargs)
        if not calls.depth:
            self.before_outermost_call()
        if id(module) not in self._first_calls:
            self._register(module)
            self._first_calls[id(module)] = next(self._order)
        calls.depth += 1
        try:
            result = original(*args, **kwargs)
        finally:
            calls.depth -= 1
        with journal.looking():
            key, label, details = self._identity(module)
            if getattr(result, "is_cuda", False) and gpu_was_used():
                journal.fact("gpu")  # said now, since a run that times out never reaches its end
            details = dict(details, inner=calls.depth > 0, settings=settings.of_layer(module))
            journal.values("output", key, label, describe_all(result), graph=_has_graph(result), **details)
            self._observe_buffers(module, key, label)
        return result

    def _observe_buffers(self, module, key, label):
        """After the module's first call in each step."""
        buffers, step = vars(module).get("_buffers"), self.journal.step
        if buffers and self._buffers_seen.get(id(module)) != step:
            self._buffers_seen[id(module)] = step
            described = [
                describe(name, buffer)
                for name, buffer in buffers.items()
                if _is_sized(buffer) and name != "num_batches_tracked"
                if buffer.numel() <= _LARGE_BUFFER or not step & (step - 1)
            ]
            self.journal.values("buffer", key, label, described)


def _has_graph(result):
    if isinstance(result, (list, tuple, dict)):
        return any(map(_has_graph, result.values() if isinstance(result, dict) else result))
    return getattr(result, "grad_fn", None) is not None


def _is_sized(parameter):
    return parameter is not None and not type(parameter).__name__.startswith("Uninitialized")
