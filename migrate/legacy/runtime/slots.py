"""Undo a side effect of giving `Tensor` a `__getitem__` in Python."""

import ctypes

from ...errors import UserError

_SQ_ITEM = 44  # the slot's number in CPython's stable ABI
_AS_SEQUENCE_WORD, _ITEM_WORD = 13, 3  # positions in PyTypeObject and in PySequenceMethods


def stop_being_a_sequence(cls: type[object]) -> None:
    """CPython takes such a class for a sequence, and then `torch.tensor([x.sum()])` fails for everybody.

    Only C can say otherwise. The word is compared with what the stable ABI reports before it is cleared.
    """
    get_slot = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_int)(("PyType_GetSlot", ctypes.pythonapi))
    if (function := get_slot(cls, _SQ_ITEM)) is not None:
        word = ctypes.sizeof(ctypes.c_void_p)
        methods = ctypes.c_void_p.from_address(id(cls) + _AS_SEQUENCE_WORD * word).value or 0
        inside = id(cls) < methods < id(cls) + type.__basicsize__
        slot = ctypes.c_void_p.from_address(methods + _ITEM_WORD * word) if inside else None
        if slot is None or slot.value != function:
            raise UserError("this build of Python lays out its types in a way that `run` does not know")
        slot.value = None
    for subclass in cls.__subclasses__():
        if "__getitem__" not in vars(subclass):
            stop_being_a_sequence(subclass)
