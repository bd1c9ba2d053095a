"""Changes to types that Python itself has no way to make."""

import ctypes
import gc
from collections.abc import Callable
from typing import Any

from ...errors import UserError

_SQ_ITEM = 44  # the slot's number in CPython's stable ABI
_AS_SEQUENCE_WORD, _ITEM_WORD = 13, 3  # positions in PyTypeObject and in PySequenceMethods
_AS_NUMBER_WORD = 12
_CONVERSIONS = {"__int__": (26, 16), "__float__": (11, 18)}  # the slot's number, and its position in PyNumberMethods
_WORD = ctypes.sizeof(ctypes.c_void_p)
_UNKNOWN_LAYOUT = "this build of Python lays out its types in a way that `run` does not know"
_get_slot = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_int)(("PyType_GetSlot", ctypes.pythonapi))


def stop_being_a_sequence(cls: type[object]) -> None:
    """CPython takes such a class for a sequence, and then `torch.tensor([x.sum()])` fails for everybody.

    Only C can say otherwise. The word is compared with what the stable ABI reports before it is cleared.
    """
    if (function := _get_slot(cls, _SQ_ITEM)) is not None:
        methods = ctypes.c_void_p.from_address(id(cls) + _AS_SEQUENCE_WORD * _WORD).value or 0
        inside = id(cls) < methods < id(cls) + type.__basicsize__
        slot = ctypes.c_void_p.from_address(methods + _ITEM_WORD * _WORD) if inside else None
        if slot is None or slot.value != function:
            raise UserError(_UNKNOWN_LAYOUT)
        slot.value = None
    for subclass in cls.__subclasses__():
        if "__getitem__" not in vars(subclass):
            stop_being_a_sequence(subclass)


def replace_conversion(cls: type[object], name: str, method: Callable[[Any], Any]) -> None:
    """Give a class that is written in C another `__int__` or `__float__`.

    It gets the slot of a class written in Python, which looks the method up by its name.
    """
    number, position = _CONVERSIONS[name]
    methods = ctypes.c_void_p.from_address(id(cls) + _AS_NUMBER_WORD * _WORD).value
    slot = ctypes.c_void_p.from_address(methods + position * _WORD) if methods else None
    if slot is None or slot.value is None or slot.value != _get_slot(cls, number):
        raise UserError(_UNKNOWN_LAYOUT)
    [namespace] = gc.get_referents(vars(cls))
    namespace[name] = method
    slot.value = _get_slot(type("InPython", (), {name: method}), number)
    ctypes.PYFUNCTYPE(None, ctypes.py_object)(("PyType_Modified", ctypes.pythonapi))(cls)
