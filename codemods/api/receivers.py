"""Whether a call by a name that tensors have lost is a call on a tensor."""

import ast

from migrate.rewrite import CallSite, Code, Project


def is_torch(code: Code, call: CallSite) -> bool:
    return call.is_from("torch") or (call.is_method and code.of(call.receiver).all(lambda value: value.is_tensor))


def is_on_tensor(code: Code, call: CallSite) -> bool:
    """Whether it is any function of torch's, or a method of what can be a tensor."""
    if call.library:
        return call.library.startswith("torch.")
    return bool(code.tensor(call)) and (call.name in ("cuda", "backward") or code.of(call.receiver).has_tensor)


def may_be_torch(code: Code, call: CallSite) -> bool:
    """Also on an unknown object, such as the argument of a function whose callers are in another project."""
    if call.is_from("torch") or (call.is_method and code.of(call.receiver).has_tensor):
        return True
    if not call.is_method or not code.tensor(call) or code.facts.ran(call.node):
        return False
    # In `self.fft(x)` the name is more likely one that the project gave to a layer or a function.
    return not is_own_attribute(code, call.name)


def is_own_attribute(code: Code, name: str) -> bool:
    """Whether the project assigns an attribute of this name, on any object."""
    return name in code.project.survey(_own_attributes)


def _own_attributes(project: Project) -> set[str]:
    attributes = (node for source in project.files for node in source.all(ast.Attribute))
    return {node.attr for node in attributes if isinstance(node.ctx, ast.Store)}
