import ast

from codemods.fitting import fit, is_fitted, known_shapes, reshaped
from migrate.facts import Mark, Shape, shapes
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed, review, undecided
from migrate.rewrite.usage import definition, same, without_data

rule = Rule(
    "mask-shape",
    "Give a mask the shape of the tensor that it selects from",
    why="""In 0.3 a mask picked single elements and always gave a vector. On a Tensor it needed only the same number
    of elements; on a Variable it was also broadcast. Today a mask must match the leading dimensions, and picks whole
    rows if there are more.""",
    before="""
        grid, scores = torch.zeros(2, 3), torch.rand(6)
        grid[scores > 0.5] = 1
    """,
    after="""
        grid, scores = torch.zeros(2, 3), torch.rand(6)
        grid[(scores > 0.5).reshape_as(grid)] = 1
    """,
    releases=ONLY_0_3,
)

MESSAGE = "a mask {} selects from a tensor {}; only the number of elements used to count"
OPEN = "if this mask has another shape than the tensor, it picked single elements, and picks rows or raises today"


def differs(mask: Shape, tensor: Shape) -> bool:
    # A mask whose last size is unknown is seldom a column, and reshaping one that is does no harm.
    return len(mask) != len(tensor) or any(
        b is not None and a != b and (a or b == 1) for a, b in zip(mask, tensor, strict=True)
    )


@rule.on(ast.Subscript)
def subscript(code: Code, node: ast.Subscript) -> Answer:
    mask, tensor = code.of(node.slice), code.of(node.value)
    if not mask.all(lambda index: index.selects) or is_fitted(code, node.slice):
        return None
    contexts = code.facts.together(code.scope(node), node.slice, node.value)
    each = ([(a, b) for a in known_shapes(masks) for b in known_shapes(tensors)] for masks, tensors in contexts)
    pairs = [pair for found in each if all(differs(*pair) for pair in found) for pair in found]
    if not pairs:
        return undecided(node, OPEN) if has_open_shape(code, node) else None
    writes = isinstance(node.ctx, ast.Store)
    cannot_broadcast = shapes.overflows if writes else shapes.clash
    same_size_only = any(value.has(Mark.PLAIN) for value in (*mask, *tensor))
    if same_size_only or all(cannot_broadcast(a, b) or (len(a) == len(b) and b[-1] == 1) for a, b in pairs):
        return fit(code, node.slice, node.value, differs, MESSAGE)
    mask_shape, tensor_shape = pairs[0]
    described = f"a mask {shapes.spell(mask_shape)} selects from a Variable {shapes.spell(tensor_shape)}"
    if any(value.has(Mark.VARIABLE) for value in (*mask, *tensor)) and all(broadcasts(*pair) for pair in pairs):
        if writes:
            edit = code.edit.append(node.slice, ".expand_as({tensor})", tensor=node.value)
        else:
            cast = ".bool()" * mask.any(lambda value: value.is_byte)
            template = "{tensor}.masked_select({mask}" + cast + ")"
            edit = code.edit.replace(node, template, tensor=node.value, mask=node.slice)
        return fixed(node, f"{described}, and was broadcast against it", edit)
    likely = reshaped(code, node.slice, node.value, tensor)
    message = f"{described}; it was broadcast if it could be, and else matched element by element"
    return review(node, message, *filter(None, [likely]))


def has_open_shape(code: Code, node: ast.Subscript) -> bool:
    """Whether a rank is unknown, and the mask is not made by comparing the very tensor that it selects from."""
    tensor, made = code.of(node.value), definition(code, node.slice)
    compared = made.left if isinstance(made, ast.Compare) else getattr(code.call(made), "receiver", None)
    if compared and same(without_data(compared), without_data(node.value)):
        return False
    may_be_tensor = tensor.any(lambda value: value.is_tensor or value.is_unknown)
    return may_be_tensor and None in (tensor.one.rank, code.of(node.slice).one.rank)


def broadcasts(mask: Shape, tensor: Shape) -> bool:
    return all(
        1 in (a, b) or (a is not None and a == b) for a, b in zip(reversed(mask), reversed(tensor), strict=False)
    )


@rule.on_call("masked_fill_", "masked_fill", "masked_scatter_", "masked_scatter", "masked_select")
def masked_call(code: Code, call: CallSite) -> Answer:
    mask, tensor = call.arg(0, "mask"), code.tensor(call)
    if mask is None or tensor is None or call.receiver is None:
        return None
    misfit = shapes.clash if call.name == "masked_select" else shapes.overflows
    return fit(code, mask, call.receiver, misfit, MESSAGE)
