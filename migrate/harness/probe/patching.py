# mypy: allow-untyped-defs, allow-untyped-calls
"""Wrap functions, and wait for a module to be imported before wrapping what it defines."""

import functools
import importlib
import os
import sys
import types


def wrap(owner, name, wrapper):
    """Make `owner.name` call `wrapper(original, *args, **kwargs)`. A name that this torch lacks is skipped."""
    original = getattr(owner, name, None)
    if original is None:
        return

    def wrapped(*args, **kwargs):
        return wrapper(original, *args, **kwargs)

    present = [field for field in functools.WRAPPER_ASSIGNMENTS if hasattr(original, field)]
    functools.update_wrapper(wrapped, original, present, ["__dict__"] if hasattr(original, "__dict__") else [])
    if isinstance(owner, types.ModuleType):  # so that it pickles
        wrapped.__module__, wrapped.__name__, wrapped.__qualname__ = owner.__name__, name, name
    vars(wrapped)["_probe_wrapper"] = (wrapped, wrapper)
    setattr(owner, name, wrapped)


def wrap_once(cls, name, wrapper):
    """Wrap the method where `cls` gets it from, unless it is wrapped already."""
    owner = next((base for base in cls.__mro__ if name in vars(base)), None)
    method = owner and vars(owner)[name]
    if isinstance(method, types.FunctionType) and getattr(method, "_probe_wrapper", None) != (method, wrapper):
        wrap(owner, name, wrapper)


def wrap_builtin(module, name, wrapper):
    """Like `wrap`, for a function that code may keep as a class attribute, where it must not become a method."""
    if hasattr(module, name):
        setattr(module, name, _Builtin(module.__name__, name, getattr(module, name), wrapper))


class _Builtin(object):
    def __init__(self, module, name, original, wrapper):
        self.__module__, self.__name__, self.__qualname__, self.__doc__ = module, name, name, original.__doc__
        self.__wrapped__, self._wrapper = original, wrapper

    def __call__(self, *args, **kwargs):
        return self._wrapper(self.__wrapped__, *args, **kwargs)

    def __reduce__(self):
        return self.__name__


def after_import(name, callback):
    """Importing torch ourselves would come before the program's own settings, such as `OMP_NUM_THREADS`."""
    if name in sys.modules:
        callback(sys.modules[name])
    else:
        _watcher.callbacks.setdefault(name, []).append(callback)
        if _watcher not in sys.meta_path:
            sys.meta_path.insert(0, _watcher)


class _Watcher(object):
    def __init__(self):
        self.callbacks = {}
        self.finding = set()

    def find_spec(self, name, path=None, target=None):
        if name not in self.callbacks or name in self.finding:
            return None
        self.finding.add(name)
        try:
            spec = importlib.import_module("importlib.util").find_spec(name)
        finally:
            self.finding.discard(name)
        if spec is not None and hasattr(spec.loader, "exec_module"):
            execute = spec.loader.exec_module

            def exec_module(module):
                del spec.loader.exec_module
                tracer = sys.gettrace()
                sys.settrace(None)  # a line tracer would make these large imports much slower
                try:
                    execute(module)
                finally:
                    sys.settrace(tracer)
                self._notify(name)

            spec.loader.exec_module = exec_module
        return spec

    def find_module(self, name, path=None):  # Python 2
        return self if name in self.callbacks and name not in self.finding else None

    def load_module(self, name):  # Python 2
        self.finding.add(name)
        try:
            module = importlib.import_module(name)
        finally:
            self.finding.discard(name)
        self._notify(name)
        return module

    def _notify(self, name):
        for callback in self.callbacks.pop(name, ()):
            callback(sys.modules[name])


_watcher = _Watcher()


def caller_module():
    """The name of the nearest module outside the probe that is calling."""
    frame, here = sys._getframe(1), os.path.dirname(__file__)
    while frame.f_back is not None and frame.f_code.co_filename.startswith(here):
        frame = frame.f_back
    return str(frame.f_globals.get("__name__"))
