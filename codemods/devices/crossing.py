"""Tensors that old torch brought from the GPU to the CPU by itself."""

import ast

from codemods.placement import brought_to_cpu, is_on_cpu, may_be_on_gpu
from migrate.facts import Kind, Mark
from migrate.rewrite import Answer, CallSite, Code, Proposal, Rule, fixed
from migrate.rewrite.operation import Operation
from migrate.rewrite.usage import assigned_value, index_parts

gpu_to_numpy = Rule(
    "gpu-to-numpy",
    "Bring a tensor to the CPU before NumPy reads it",
    why="""NumPy, and libraries such as Matplotlib and scikit-learn, could be given a tensor on the GPU, which was
    copied for them. Today that raises.""",
    before="""
        scores = torch.rand(3).cuda() if torch.cuda.is_available() else torch.rand(3)
        scores = np.array(scores)
    """,
    after="""
        scores = torch.rand(3).cuda() if torch.cuda.is_available() else torch.rand(3)
        scores = np.array(scores.cpu())
    """,
)

mixed_devices = Rule(
    "mixed-devices",
    "Bring operands to one device where old torch did so itself",
    why="""A tensor on the CPU could be indexed by one on the GPU, in 0.4 it could meet a 0-dim one there, and in 0.3
    a constructor took a tensor from either device. Today these raise.""",
    before="""
        best = torch.randperm(3).cuda() if torch.cuda.is_available() else torch.randperm(3)
        scores = torch.rand(3)[best]
    """,
    after="""
        best = torch.randperm(3).cuda() if torch.cuda.is_available() else torch.randperm(3)
        scores = torch.rand(3)[best.cpu()]
    """,
)

READS_ARRAYS = ("numpy.", "scipy.", "sklearn.", "skimage.", "matplotlib.", "pylab.", "seaborn.", "pandas.")
# These write into their argument, do not read it, or hand the work to the tensor's own method.
TAKES_NO_COPY = frozenset(
    {"shuffle", "copyto", "put", "place", "putmask", "fill_diagonal", "at", "shape", "ndim", "isscalar", "iterable"}
    | {"squeeze", "nonzero"}
)
COPIED = "a tensor on the GPU was copied for NumPy, which raises today"


@gpu_to_numpy.on(ast.Module)
def arguments(code: Code, _: ast.Module) -> Answer:
    proposals = []
    for node, call in code.calls.items():
        if call.name not in TAKES_NO_COPY and (code.relied(node, gpu_to_numpy.name) or _reads_arrays(code, call)):
            given = [*node.args, *(keyword.value for keyword in node.keywords if keyword.arg not in (None, "out"))]
            is_foreign = not (
                call.is_ours or (call.library or "").startswith("torch.") or code.of(call.receiver).has_tensor
            )
            proposals += _brought(code, node, COPIED, given) if is_foreign else []
    return proposals


def _reads_arrays(code: Code, call: CallSite) -> bool:
    """A function of one of those libraries, or a method of what one returned, such as an estimator or axes."""
    if call.library:
        return call.library.startswith(READS_ARRAYS)
    if call.receiver is None or not any(code.of(given).any(lambda v: v.has(Mark.GPU)) for given in call.args):
        return False
    owner = call.receiver
    while isinstance(owner, ast.Subscript):
        owner = owner.value
    makers = _assigned_from(code, owner) if isinstance(owner, ast.Name) else [owner]
    return bool(makers) and all((made := code.call(maker)) and _is_from_such_a_library(code, made) for maker in makers)


def _is_from_such_a_library(code: Code, call: CallSite) -> bool:
    inner = code.call(call.receiver)
    return _is_from_such_a_library(code, inner) if inner else (call.library or "").startswith(READS_ARRAYS)


def _assigned_from(code: Code, name: ast.Name) -> list[ast.expr | None]:
    stores = (mention for mention in code.source.scopes.mentions(name) if isinstance(mention.ctx, ast.Store))
    return [getattr(code.statement(store), "value", None) for store in stores]


@gpu_to_numpy.on(ast.Subscript)
def part_of_an_array(code: Code, node: ast.Subscript) -> Answer:
    if not (code.relied(node, gpu_to_numpy.name) or code.of(node.value).all(lambda value: value.kind is Kind.ARRAY)):
        return None
    return _brought(code, node, COPIED, [*_vector_indices(code, node), *filter(None, [assigned_value(code, node)])])


@mixed_devices.on(ast.Subscript)
def indices(code: Code, node: ast.Subscript) -> Answer:
    """An index on the CPU suits a tensor on any device."""
    if not (code.relied(node, mixed_devices.name) or is_on_cpu(code, code.of(node.value))):
        return None
    message = "an index on the GPU was moved to the CPU, and raises today"
    return _brought(code, node, message, _vector_indices(code, node))


def _vector_indices(code: Code, node: ast.Subscript) -> list[ast.expr]:
    """A 0-dim index, alone or in a list, is read as a number."""
    return [part for part in index_parts(node) if not code.of(part).all(lambda i: i.is_zero_dim or i.is_sequence)]


@mixed_devices.on_operation()
def number_on_the_gpu(code: Code, found: Operation) -> Answer:
    """A 0-dim tensor on the CPU suits a tensor on any device."""
    if code.is_0_3 or not found.b.all(lambda value: value.is_zero_dim):
        return None
    is_refused = is_on_cpu(code, found.a) and (found.in_place or not found.a.any(lambda value: value.is_zero_dim))
    if not (is_refused or code.relied(found.node, mixed_devices.name)):
        return None
    return _brought(
        code, found.node, "a 0-dim tensor on the GPU met a tensor on the CPU, which raises today", [found.right]
    )


def _brought(code: Code, node: ast.AST, message: str, operands: list[ast.expr]) -> list[Proposal]:
    edits = [
        brought_to_cpu(code, operand)
        for operand in operands
        if not isinstance(operand, ast.Starred) and may_be_on_gpu(code, code.of(operand))
    ]
    return [fixed(node, message, *edits).either_way()] if edits else []
