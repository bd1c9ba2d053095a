"""Attributes that are old for the project and modern for everybody else.

Each is a descriptor that looks at who is reading it. So `torch.sum` keeps its identity for torch and for
libraries, while `map(torch.sum, xs)` in the project is old wherever it ends up being called.
"""

import functools
import inspect
import pkgutil
import sys
from collections.abc import Callable
from sys import _getframe
from types import MethodType, ModuleType
from typing import Any, NamedTuple, TypeVar

from ..project import is_calling, owners
from ..tracing.recorder import relied

Function = Callable[..., Any]
F = TypeVar("F", bound=Function)
MISSING: Any = object()


class OldFunction(staticmethod):  # type: ignore[type-arg]
    """Like the builtin it stands for, it does not bind as a class attribute, and it pickles by its public name."""

    public_name: str

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (self.public_name,)

    def __deepcopy__(self, memo: object) -> "OldFunction":
        return self


class _Lazy(NamedTuple):
    make: Callable[[], Any]


class _ModuleAttribute:
    is_shielded = False

    def __init__(self, module: ModuleType, name: str, make_old: Function, difference: str | None) -> None:
        self.namespace, self.name, self.make_old, self.difference = vars(module), name, make_old, difference
        self.modern = self.namespace.get(name, MISSING)
        self.detail = f"{module.__name__}.{name} {'is gone' if self.modern is MISSING else 'is something else today'}"
        self.old = self.own_old = make_old(self.modern)

    def __get__(self, module: ModuleType | None, owner: type | None = None) -> Any:
        caller = owners[_getframe(1).f_code.co_filename]
        if caller or (caller is None and is_calling(_getframe(1))):
            if self.difference:
                relied(self.difference, self.detail)
            if type(self.old) is _Lazy:
                self.old = self.own_old = self.old.make()
            return self.old
        try:
            return self.namespace[self.name]
        except KeyError:
            raise AttributeError(self.name) from None

    def __set__(self, module: ModuleType, value: Any) -> None:
        if value is self.own_old or value is self.modern:  # a patch is being undone
            self.__delete__(module)
        elif self.is_shielded and is_calling(_getframe(1)):
            self.old = value
        else:
            self.namespace[self.name] = value
            self.old = value if is_calling(_getframe(1)) else self.make_old(value)

    def __delete__(self, module: ModuleType) -> None:
        self.old, self.namespace[self.name] = self.own_old, self.modern
        if self.modern is MISSING:
            del self.namespace[self.name]


def switch_in_module(module: ModuleType, name: str, make_old: Function, difference: str | None = None) -> None:
    """The project sees `make_old(modern)`, made anew if a library patches the attribute."""
    if "_has_switches" not in vars(type(module)):
        base = type(module)
        members = {"_has_switches": True, "__module__": "builtins"}
        if sys.version_info >= (3, 14) and not hasattr(base, "__getattr__"):
            # Or code that has run once reads the module's dict directly, past its class's descriptors.
            members["__getattr__"] = base.__getattribute__
        module.__class__ = type("module", (base,), members)
    setattr(type(module), name, _ModuleAttribute(module, name, make_old, difference))


def shield(module: ModuleType, name: str) -> None:
    """What the project assigns to this attribute from now on, it alone sees."""
    if name not in vars(type(module)):
        switch_in_module(module, name, lambda modern: modern)
    vars(type(module))[name].is_shielded = True


def is_filled_in(module: ModuleType, name: str) -> bool:
    """Whether the project has assigned to an attribute since it was shielded."""
    switch = vars(type(module)).get(name)
    return isinstance(switch, _ModuleAttribute) and switch.is_shielded and switch.old is not switch.own_old


def provide(module: ModuleType, name: str, value: Any, difference: str | None = None) -> None:
    """The project sees `value`. Merely reading it relies on `difference`."""
    switch_in_module(module, name, lambda modern: value, difference)


def provide_lazily(module: ModuleType, name: str, make: Callable[[], Any], difference: str | None = None) -> None:
    """Like `provide`, for a value that can be slow to import, or that needs the module to be whole."""
    provide(module, name, _Lazy(make), difference)


def old_function(module: ModuleType, name: str, function: Function) -> OldFunction:
    old = OldFunction(function)
    vars(old).update(public_name=f"{module.__name__}:{name}", __name__=name, __module__=module.__name__)
    return old


def _bound(attribute: Any, instance: Any, owner: type | None, name: str) -> Any:
    if attribute is MISSING:
        raise AttributeError(f"{(owner or type(instance)).__name__!r} object has no attribute {name!r}")
    return attribute.__get__(instance, owner)


class _Method:
    __slots__ = ("makers", "modern", "name", "old")

    def __init__(self, name: str, modern: Any, old: Function, makers: tuple[Function, ...]) -> None:
        self.name, self.modern, self.old, self.makers = name, modern, old, makers

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        caller = owners[_getframe(1).f_code.co_filename]
        if caller or (caller is None and is_calling(_getframe(1))):
            return self.old if instance is None else MethodType(self.old, instance)
        return _bound(self.modern, instance, owner, self.name)


class _Property:
    def __init__(self, name: str, modern: Any, read: Function, write: Function | None) -> None:
        self.name, self.modern, self.read, self.write = name, modern, read, write

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        caller = owners[_getframe(1).f_code.co_filename]
        if instance is not None and (caller or (caller is None and is_calling(_getframe(1)))):
            return self.read(instance)
        if self.modern is MISSING and self.name in getattr(instance, "__dict__", ()):
            return vars(instance)[self.name]
        return _bound(self.modern, instance, owner, self.name)

    def __set__(self, instance: Any, value: Any) -> None:
        if self.write and is_calling(_getframe(1)):
            self.write(instance, value)
        elif self.modern is MISSING:
            vars(instance)[self.name] = value
        else:
            self.modern.__set__(instance, value)

    def __delete__(self, instance: Any) -> None:
        self.modern.__delete__(instance)


def switch_method(owner: type, name: str, make_old: Function) -> None:
    """The project calls `make_old(modern)`. A second switch on the same method wraps the first."""
    current = inspect.getattr_static(owner, name, MISSING)
    inner = current if isinstance(current, _Method) else _Method(name, current, current, ())
    setattr(owner, name, _Method(name, inner.modern, make_old(inner.old), (*inner.makers, make_old)))


def wrap_for_everyone(owner: type, name: str, wrap: Function) -> None:
    """Put `wrap(method)` in the method's place, under any switches that it has."""
    makers = getattr(inspect.getattr_static(owner, name), "makers", ())
    setattr(owner, name, wrap(getattr(owner, name)))
    for make_old in makers:
        switch_method(owner, name, make_old)


def switch_property(owner: type, name: str, read: Function, write: Function | None = None) -> None:
    setattr(owner, name, _Property(name, inspect.getattr_static(owner, name, MISSING), read, write))


def _applied(rule: Function, modern: Any) -> Function:
    def old(*args: Any, **kwargs: Any) -> Any:
        return rule(modern, *args, **kwargs)

    return old


def replaces(holders: Any, *names: str, when: bool = True) -> Callable[[F], F]:
    """Make `rule(modern, ...)` the project's version of functions of a module, or methods of a class."""

    def register(rule: F) -> F:
        for owner in (holders if isinstance(holders, tuple) else (holders,)) if when else ():
            for name in names:
                if isinstance(owner, ModuleType):
                    earlier = vars(type(owner)).get(name)
                    inner = earlier.make_old if isinstance(earlier, _ModuleAttribute) else None
                    switch_in_module(owner, name, functools.partial(_old_module_function, owner, name, rule, inner))
                else:
                    switch_method(owner, name, functools.partial(_applied, rule))
        return rule

    return register


def _old_module_function(
    module: ModuleType, name: str, rule: Function, inner: Function | None, modern: Any
) -> OldFunction:
    """As with a method, a second rule on the same function wraps the first."""
    return old_function(module, name, _applied(rule, inner(modern) if inner else modern))
