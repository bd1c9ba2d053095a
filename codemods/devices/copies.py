"""A move to the GPU made a copy. From the CPU to the CPU it makes none, which shows if either is then changed."""

import ast

from codemods.devices.choice import is_chosen
from codemods.searching import is_named_in
from migrate.facts import Mark
from migrate.rewrite import Answer, CallSite, Code, Project, review
from migrate.rewrite.usage import definition, is_written, reads, same, variable_of

SHARE_MEMORY = frozenset(
    """Variable from_numpy float double long view unsqueeze squeeze t transpose permute contiguous detach
    """.split()  # noqa: SIM905
)
MADE_ON_CPU = ("zeros", "ones", "rand", "randn", "eye", "arange", "linspace", "randperm", "full")


def relies_on_a_copy(code: Code, move: CallSite) -> bool:
    """Whether the moved value or its original is changed in place while the other is still in use."""
    assert move.receiver
    original = _sharers(code, move.receiver)[-1]
    result: ast.expr = move.node
    while (outer := _outer(code, result)) is not None:
        result = outer
    copy = variable_of(code, result)
    if not isinstance(original, ast.Name | ast.Attribute) or (copy and same(copy, original)):
        return False
    copies = reads(code, copy) if copy else [result]
    originals = _later_reads(code, original, move.node)
    copy_is_changed = any(_is_changed(code, each) for each in copies)
    if copy_is_changed and isinstance(original, ast.Attribute):
        originals.append(original)  # it outlives the function
    changed_at = min((each.lineno for each in originals if _is_changed(code, each)), default=None)
    original_is_changed = changed_at is not None and any(each.lineno > changed_at for each in copies)
    return (copy_is_changed and bool(originals)) or original_is_changed


def _inner(code: Code, node: ast.expr) -> ast.expr | None:
    """What `node` can share its memory with."""
    if isinstance(node, ast.Subscript) or (isinstance(node, ast.Attribute) and node.attr == "data"):
        return node.value
    call = code.call(node, *SHARE_MEMORY)
    return (call.receiver or call.arg(0)) if call else None


def _sharers(code: Code, node: ast.expr) -> list[ast.expr]:
    """From `node` in to what owns the memory."""
    inner = _inner(code, node)
    return [node] if inner is None else [node, *_sharers(code, inner)]


def _outer(code: Code, node: ast.expr) -> ast.expr | None:
    call = code.call_on(node)
    outer = call.node if call else code.parent(node)
    return outer if isinstance(outer, ast.expr) and _inner(code, outer) is node else None


def _is_changed(code: Code, node: ast.expr) -> bool:
    if isinstance(code.parent(node), ast.AugAssign) and code.of(node).all(lambda value: value.is_number):
        return False
    data = code.parent(node)
    return is_written(code, data if isinstance(data, ast.Attribute) and data.attr == "data" else node)


def _later_reads(code: Code, original: ast.expr, move: ast.Call) -> list[ast.expr]:
    """After the move, or at the move again in a loop that the variable is set outside of."""
    if not isinstance(original, ast.Name):
        return []
    source = code.source
    mentions = [name for name in source.scopes.mentions(original) if code.scope(name) is code.scope(original)]
    stores = [
        name
        for name in mentions
        if isinstance(name.ctx, ast.Store) and not isinstance(code.parent(name), ast.AugAssign)
    ]
    after = source.span(code.statement(move)).end
    until = min((source.span(name).start for name in stores if name.lineno >= move.lineno), default=len(source.data))
    later: list[ast.expr] = [name for name in mentions if after <= source.span(name).start < until]
    loop = next((node for node in code.ancestors(move) if isinstance(node, ast.For | ast.While)), None)
    if loop and not any(loop in code.ancestors(name) for name in stores):
        later.append(original)
    return later


def is_on_cpu(code: Code, node: ast.expr) -> bool:
    chain = _sharers(code, node)
    chain += _sharers(code, definition(code, chain[-1]))
    if any(code.call(link, "from_numpy") for link in chain):
        return True
    made = code.call(chain[-1])
    if not made or not made.is_from("torch") or made.keyword("device", "out"):
        return False
    is_factory = made.name in MADE_ON_CPU or made.name.endswith("Tensor")
    return is_factory and not is_named_in(code.project, "set_default_tensor_type")


def snapshot(code: Code, move: CallSite) -> Answer:
    """Weights that are put aside with `.cpu()` while training goes on."""
    if move.receiver is None or not _is_a_weight(code, move.receiver) or not code.project.survey(_trains_on_gpu_only):
        return None
    kept = code.call_on(move.node, "numpy") or move
    holder = code.parent(kept.node)
    variable = variable_of(code, holder) if isinstance(holder, ast.DictComp | ast.ListComp) else None
    is_held = variable is not None and not any(code.call(code.parent(use), "save") for use in reads(code, variable))
    if not is_held and not code.call(holder, "append"):
        return None
    message = "from the GPU this made a copy; without one it is the weight itself, which training goes on to change"
    return review(move.node, message, code.edit.append(move.node, ".clone()"))


def _is_a_weight(code: Code, node: ast.expr) -> bool:
    owner = _sharers(code, node)[-1]
    is_named_so = isinstance(owner, ast.Attribute) and owner.attr in ("weight", "bias", "grad")
    loops = (loop for loop in code.source.all(ast.comprehension) if same(loop.target, owner))
    is_parameter = any(code.call(loop.iter, "parameters") and code.scope(loop) is code.scope(node) for loop in loops)
    return is_named_so or is_parameter or code.of(owner).any(lambda value: value.has(Mark.STATE))


def _trains_on_gpu_only(project: Project) -> bool:
    return any(project.calls("step")) and any(not is_chosen(code, call.node) for code, call in project.calls("cuda"))
