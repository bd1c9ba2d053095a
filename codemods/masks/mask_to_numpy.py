import ast

from codemods.masks.casts import as_bytes
from migrate.facts import Kind
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed_if, review

rule = Rule(
    "mask-to-numpy",
    "Hand a mask to NumPy as uint8",
    why="""A mask became a uint8 array, which NumPy reads as the positions 0 and 1 when it is an index. Today it
    becomes a bool array, which selects, and which NumPy does not subtract.""",
    before="colours = np.array([0, 255])[(torch.rand(2) > 0.5).numpy()]",
    after="colours = np.array([0, 255])[(torch.rand(2) > 0.5).byte().numpy()]",
)


@rule.on_call("numpy", "array", "asarray")
def conversion(code: Code, call: CallSite) -> Answer:
    mask = (
        call.receiver
        if call.name == "numpy"
        else call.arg(0)
        if call.is_from("numpy") and not call.arg(1, "dtype")
        else None
    )
    known = code.of(mask)
    if mask is None or not known.any(lambda value: value.is_mask):
        return None
    if is_counted_or_cast(code, call.node):
        return None
    message = "this mask reached NumPy as uint8, and is bool today"
    return fixed_if(known.all(lambda value: value.selects), mask, message, as_bytes(code, mask))


@rule.on(ast.Subscript)
def array_index(code: Code, node: ast.Subscript) -> Answer:
    if code.of(node.slice).any(lambda v: v.is_mask) and code.of(node.value).all(lambda v: v.kind is Kind.ARRAY):
        message = "NumPy read this mask as the positions 0 and 1; today it selects, which may be what was meant"
        return review(node, message, as_bytes(code, node.slice))
    return None


@rule.harmless_if
def is_counted_or_cast(code: Code, node: ast.AST) -> bool:
    if (call := code.call(node)) and code.of(call.receiver).all(lambda value: value.is_byte):
        return True  # an edit where it is made keeps it in bytes
    return code.call_on(node, "astype", "sum", "mean", "any", "all", "nonzero") is not None
