"""Write out an argument whose default changed. Shared by several codemods."""

from migrate.rewrite import CallSite, Code, Proposal, fixed, review

FUNCTIONAL = "torch.nn.functional"


def write_out(code: Code, call: CallSite, position: int | None, argument: str, message: str) -> Proposal | None:
    """Add `argument`, such as `training=False`, unless the call already passes it, by name or at `position`."""
    name = argument.partition("=")[0]
    if call.arg(position, name) is not None:
        return None
    edit = code.edit.add_argument(call.node, argument)
    if call.is_opaque:
        return review(call.node, f"{message}; check whether the unpacked arguments set {name}", edit)
    return fixed(call.node, message, edit)
