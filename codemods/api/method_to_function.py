"""Tensor methods that are only functions today."""

from codemods.api import renamed_api
from codemods.api.linalg import as_function
from codemods.api.receivers import is_torch, may_be_torch
from migrate.rewrite import Answer, CallSite, Code, fixed_if

ARGUMENT_COUNTS = {"conv_tbc": (2, 3), "ones_like": (0,), "zeros_like": (0,)}


@renamed_api.rule.on_call(*ARGUMENT_COUNTS)
def method(code: Code, call: CallSite) -> Answer:
    """With one argument more, it is the function of a module that was passed in, such as NumPy."""
    count = len(code.edit.arguments(call.node))
    if not call.is_method or not (is_torch(code, call) or count in ARGUMENT_COUNTS[call.name]):
        return None
    if not may_be_torch(code, call):
        return None
    is_sure = is_torch(code, call) or (call.name == "conv_tbc" and count == 3 and code.release is not None)
    edits = as_function(code, call, f"{{torch}}.{call.name}")
    return fixed_if(is_sure, call.node, f"the method {call.name} is the function torch.{call.name} today", *edits)
