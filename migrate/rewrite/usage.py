"""Where a value comes from and where it goes, within one function."""

import ast
from collections.abc import Callable

from migrate.rewrite.code import Code

PURE_METHODS = frozenset(
    """size dim numel view reshape squeeze unsqueeze t transpose permute contiguous expand expand_as view_as float
    long double detach nonzero
    """.split()  # noqa: SIM905
)


def is_pure(node: ast.AST) -> bool:
    """Whether writing the expression a second time is harmless and cheap."""
    for part in ast.walk(node):
        if isinstance(part, ast.Call):
            name = getattr(part.func, "attr", None)
            if name not in PURE_METHODS and getattr(part.func, "id", None) not in ("len", "Variable"):
                return False
        elif isinstance(part, ast.NamedExpr | ast.Yield | ast.YieldFrom | ast.Await):
            return False
    return True


def same(a: ast.AST, b: ast.AST) -> bool:
    """Whether two expressions are written alike."""
    return type(a) is type(b) and ast.unparse(a) == ast.unparse(b)


def variable_of(code: Code, node: ast.AST) -> ast.Name | None:
    """The variable of `name = node`."""
    match code.parent(node):
        case ast.Assign([ast.Name() as name], value) if value is node:
            return name
    return None


def reads(code: Code, variable: ast.Name) -> list[ast.Name]:
    """The reads of a variable that can see the value assigned at `variable`."""
    assignment = code.statement(variable)
    mentions = code.source.scopes.mentions(variable)
    start = code.source.span(assignment).end if isinstance(assignment, ast.Assign) else code.source.span(variable).end
    # A later assignment in the same block hides it, and an earlier read sees it only round a loop.
    block = set(code.edit.block_of(assignment)) - {assignment}
    stores = (code.parent(name) for name in mentions if isinstance(name.ctx, ast.Store))
    stores = (code.parent(store) if isinstance(store, ast.Tuple) else store for store in stores)
    hiding = [code.source.span(store).end for store in stores if isinstance(store, ast.Assign) and store in block]
    end = min((offset for offset in hiding if offset > start), default=None)
    in_loop = any(isinstance(parent, ast.For | ast.While) for parent in code.ancestors(assignment))

    def can_see(name: ast.Name) -> bool:
        if code.scope(name) is not code.scope(variable):
            return True
        offset = code.source.span(name).start
        return (end is None or offset < end) if offset >= start else (in_loop and end is None)

    loads = (
        name for name in mentions if isinstance(name.ctx, ast.Load) or isinstance(code.parent(name), ast.AugAssign)
    )
    return [name for name in loads if can_see(name)]


def uses(code: Code, node: ast.expr) -> list[ast.expr]:
    """Where the value of `node` is consumed: right there, or at each read of the variable that it goes into."""
    variable = variable_of(code, node)
    return [node] if variable is None else list(reads(code, variable))


def is_only_used(code: Code, node: ast.expr, test: Callable[[ast.expr], object]) -> bool:
    """Whether every use passes `test`. A variable that is never read here may be read by another file."""
    places = uses(code, node)
    return bool(places) and all(map(test, places))


def definition(code: Code, node: ast.expr) -> ast.expr:
    """The expression that a variable holds, if it is assigned only once; else `node`."""
    if not isinstance(node, ast.Name):
        return node
    stores = [name for name in code.source.scopes.mentions(node) if not isinstance(name.ctx, ast.Load)]
    owner = code.source.scopes.owner(node.id, node)
    is_parameter = any(arg.arg == node.id and code.scope(arg) is owner for arg in code.source.all(ast.arg))
    assignment = code.parent(stores[0]) if len(stores) == 1 and not is_parameter else None
    return assignment.value if isinstance(assignment, ast.Assign) else node


def is_condition(code: Code, node: ast.AST) -> bool:
    """Whether only the truth of `node` matters."""
    parent = code.parent(node)
    if isinstance(parent, ast.If | ast.While | ast.IfExp | ast.Assert):
        return parent.test is node
    if isinstance(parent, ast.BoolOp):
        return is_condition(code, parent)
    if isinstance(parent, ast.comprehension):
        return node in parent.ifs
    negated = isinstance(parent, ast.UnaryOp) and isinstance(parent.op, ast.Not)
    return negated or (isinstance(parent, ast.Call) and code.facts.name(parent.func) == "builtins.bool")


def indexed_by(code: Code, node: ast.AST) -> ast.Subscript | None:
    """The subscript that has `node` as its index, or as a part of it."""
    parent = code.parent(node)
    if isinstance(parent, ast.Tuple):
        node, parent = parent, code.parent(parent)
    return parent if isinstance(parent, ast.Subscript) and parent.slice is node else None


def index_parts(subscript: ast.Subscript) -> list[ast.expr]:
    return subscript.slice.elts if isinstance(subscript.slice, ast.Tuple) else [subscript.slice]


def assigned_value(code: Code, target: ast.expr) -> ast.expr | None:
    """The `value` of `target = value`."""
    parent = code.parent(target)
    return parent.value if isinstance(parent, ast.Assign) and parent.targets == [target] else None


def is_written(code: Code, node: ast.expr) -> bool:
    """Whether the tensor is changed in place right at `node`."""
    parent = code.parent(node)
    if isinstance(parent, ast.Subscript) and parent.value is node:
        return isinstance(parent.ctx, ast.Store) or is_written(code, parent)
    if isinstance(parent, ast.Attribute):
        return parent.attr.endswith("_") and not parent.attr.startswith("_") and parent.attr != "requires_grad_"
    return isinstance(parent, ast.AugAssign) and parent.target is node


def without_data(node: ast.expr) -> ast.expr:
    return node.value if isinstance(node, ast.Attribute) and node.attr == "data" else node


def base_of(node: ast.expr) -> ast.expr:
    """The tensor that `node` is a part of."""
    while isinstance(node := without_data(node), ast.Subscript):
        node = node.value
    return node


def feeds_backward(code: Code, statement: ast.stmt) -> bool:
    """Whether what the statement assigns is seen to go into a backward pass later in its function."""

    def mentioned(node: ast.AST) -> set[str]:
        if isinstance(node, ast.Attribute) and node.attr in ("data", "detach", "item"):
            return set()
        return {node.id} if isinstance(node, ast.Name) else set().union(*map(mentioned, ast.iter_child_nodes(node)))

    def assigned(node: ast.AST) -> set[str]:
        return {part.id for part in ast.walk(node) if isinstance(part, ast.Name) and isinstance(part.ctx, ast.Store)}

    names, source = assigned(statement), code.source
    end = getattr(code.scope(statement), "end_lineno", len(source.line_starts))
    passes = [node.lineno for node in source.named(ast.Attribute, "backward") if statement.lineno < node.lineno <= end]
    statements: list[ast.stmt] = [*source.all(ast.Assign), *source.all(ast.AugAssign), *source.all(ast.Expr)]
    last = max(passes, default=0)
    later = [node for node in statements if statement.lineno < node.lineno <= last]
    for node in sorted(later, key=lambda node: (node.lineno, node.col_offset)):
        match node:
            case ast.Assign([ast.Attribute(ast.Name(name), "volatile")], ast.Constant(False)):
                names.discard(name)  # a constant from here on
            case ast.Expr(ast.Call(ast.Attribute(loss, "backward"))) if mentioned(loss) & names:
                return True
            case ast.Assign(_, value) | ast.AugAssign(_, _, value):
                names = names | assigned(node) if mentioned(value) & names else names - assigned(node)
    return False
