import ast

from codemods.ordering import first_to_run, later_mentions
from codemods.rebinding import rebind
from migrate.facts import Fact, Mark
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, review

rule = Rule(
    "split-write",
    "Change a part from split or chunk out of place",
    why="The parts that `split`, `chunk` and `unbind` return could be changed in place. Today autograd refuses that.",
    before="""
        query, key = nn.Linear(2, 4)(Variable(torch.rand(3, 2))).chunk(2, 1)
        query *= 0.5
    """,
    after="""
        query, key = nn.Linear(2, 4)(Variable(torch.rand(3, 2))).chunk(2, 1)
        query = query * 0.5
    """,
)

MESSAGE = "this is one of several views that one call returned, and autograd no longer lets it change in place"


def is_part(known: Fact) -> bool:
    return known.any(lambda value: value.has(Mark.SPLIT) and value.has(Mark.GRAD))


def whole_is_read_later(code: Code, part: ast.expr) -> bool:
    """Then the write was also meant for the tensor that was split."""
    if not isinstance(part, ast.Name):
        return True
    for mention in code.source.scopes.mentions(part):
        made = code.statement(mention)
        if isinstance(mention.ctx, ast.Store) and isinstance(made, ast.For):
            return True
        split = code.call(made.value, "split", "chunk", "unbind") if isinstance(made, ast.Assign) else None
        if split and isinstance(whole := split.receiver, ast.Name):
            first = first_to_run(code, later_mentions(code, whole, part))
            if first and isinstance(first.ctx, ast.Load):
                return True
    return False


@rule.on(ast.AugAssign)
def augmented(code: Code, node: ast.AugAssign) -> Answer:
    if not (is_part(code.facts.before(node)) or code.relied(node, rule.name)) or not (edit := rebind(code, node)):
        return None
    return review(node, MESSAGE) if whole_is_read_later(code, node.target) else fixed(node, MESSAGE, edit)


@rule.on_call("add_", "sub_", "mul_", "div_", "clamp_", "sigmoid_", "tanh_", "exp_", "masked_fill_")
def method(code: Code, call: CallSite) -> Answer:
    part = call.receiver
    if part is None or not call.is_method or not (is_part(code.of(part)) or code.relied(call.node, rule.name)):
        return None
    out_of_place = code.edit.rename(call.node.func, call.name.removesuffix("_"))
    if whole_is_read_later(code, part) or not isinstance(part, ast.Name):
        return review(call.node, MESSAGE)
    if isinstance(code.parent(call.node), ast.Expr):
        return fixed(call.node, MESSAGE, out_of_place, code.edit.assign_to(part, code.parent(call.node)))
    reused = later_mentions(code, part, part)
    stores = (name for name in code.source.scopes.mentions(part) if isinstance(name.ctx, ast.Store))
    rebound = any(code.statement(name) is code.statement(part) for name in stores)
    return review(call.node, MESSAGE) if reused and not rebound else fixed(call.node, MESSAGE, out_of_place)


@rule.on(ast.Name, ast.Attribute, ast.Subscript, ast.Call, ast.IfExp, ast.BoolOp, ast.NamedExpr, only=is_part)
def in_place_activation(code: Code, part: ast.expr) -> Answer:
    call = code.call(code.parent(part))
    if not call or call.arg(0) is not part or not (call.layers or call.is_from("torch.nn.functional")):
        return None
    node = call.node
    constructors = [origin for origin in call.layers.origins if isinstance(origin, ast.Call)]
    flags = [k.value for made in (node, *constructors) for k in made.keywords if k.arg == "inplace"]
    flags += [made.args[-1] for made in (node, *constructors) if made.args and call.name.lower().endswith("elu")]
    if not any(getattr(flag, "value", None) is True for flag in flags):
        return None
    is_plain = not whole_is_read_later(code, part) and not isinstance(code.parent(node), ast.Expr)
    clone = code.edit.append(part, ".clone()")
    return fixed(node, MESSAGE, clone) if is_plain else review(node, MESSAGE)
