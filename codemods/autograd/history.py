"""Whether a tensor can have a graph behind it, and whether anything else refers to it."""

import ast

from codemods.ordering import start_of
from codemods.searching import is_named_in
from migrate.facts import Fact, Kind, Mark, Value
from migrate.rewrite import Code, Project
from migrate.rewrite.usage import is_written

FACTORIES = frozenset(
    """zeros ones empty full rand randn randint randperm arange range linspace eye tensor from_numpy zeros_like
    ones_like rand_like randn_like new new_zeros new_ones new_full new_tensor""".split()  # noqa: SIM905
)
CONVERSIONS = frozenset(
    """cpu cuda to type type_as float double half long int byte view reshape squeeze unsqueeze t transpose permute
    contiguous expand expand_as clone repeat zero_ fill_ normal_ uniform_ bernoulli_ random_ resize_""".split()  # noqa: SIM905
)
ARITHMETIC = ("add", "sub", "mul", "div", "round", "floor", "ceil", "clamp")
LOADER = "torch.utils.data.DataLoader"


def source_of(code: Code, node: ast.expr) -> ast.expr:
    """What is left without the casts, moves and views that are taken of it."""
    while (
        (call := code.call(node)) and call.is_method and call.name in CONVERSIONS and call.receiver and not call.is_ours
    ):
        node = call.receiver
    return node


def is_new(code: Code, node: ast.expr) -> bool:
    """Whether it is made right here, with no graph."""
    match made := source_of(code, node):
        case ast.Attribute(_, "data"):
            return code.of(made).all(_is_tensor_or_unknown)
        case ast.BinOp(left, _, right):
            return all(is_new(code, side) or code.of(side).all(_is_plain_number) for side in (left, right))
    if not (call := code.call(made)) or call.is_ours:
        return False
    is_torchs = call.is_from("torch", "torch.cuda") or (call.is_method and call.name.startswith("new"))
    if is_torchs and call.name.endswith("Tensor"):
        is_a_view = len(call.node.args) == 1 and code.of(call.node.args[0]).any(_is_tensor_or_unknown)
        return code.is_0_3 or not is_a_view
    if made is not node and call.name in ARITHMETIC:
        return code.of(node).all(lambda value: value.is_integer_tensor)
    is_made = is_torchs and call.name in FACTORIES and not call.keyword("requires_grad", "out")
    return is_made or (call.is_method and call.name == "detach")


def is_a_batch_used_last(code: Code, node: ast.expr) -> bool:
    """Whether it is a data loader's batch, to which nothing else refers."""
    name = source_of(code, node)
    loop = next((each for each in code.ancestors(node) if isinstance(each, ast.For | ast.While)), None)
    if not isinstance(name, ast.Name) or not isinstance(loop, ast.For):
        return False
    mentions = [each for each in code.source.scopes.mentions(name) if loop in code.ancestors(each)]
    targets = [each for each in mentions if code.statement(each) is loop and isinstance(each.ctx, ast.Store)]
    if not targets or not _is_a_batch(code, targets[0]) or not _holds_no_history(code, name, set()):
        return False
    earlier = (each for each in mentions if isinstance(each.ctx, ast.Load) and start_of(each) < start_of(name))
    if not all(code.call_on(each, "size") or _replaces_itself(code, each) for each in earlier):
        return False
    statement = code.statement(node)
    if any(isinstance(each, ast.comprehension | ast.Lambda) for each in ast.walk(statement)):
        return False
    if statement in loop.body and any(code.statement(each) is statement and each is not name for each in mentions):
        return all(
            isinstance(each.ctx, ast.Store)
            for each in mentions
            if code.statement(each) is statement and each is not name
        )
    later = (each for each in mentions if start_of(each) > start_of(name))
    return all(code.call_on(each, "size") for each in later)


def _replaces_itself(code: Code, use: ast.Name) -> bool:
    """As in `x = x.cuda()`, which leaves no second name."""
    values = (_assigned_to(code, each) for each in code.source.scopes.mentions(use) if isinstance(each.ctx, ast.Store))
    return any(value in code.ancestors(use) for value in values if value)


def has_no_history(code: Code, node: ast.expr) -> bool:
    """By today's torch too."""
    known = code.of(node)
    if known.is_assumed or known.any(lambda value: value.has(Mark.GRAD)):
        return False
    if is_new(code, node) or known.all(lambda value: value.is_integer_tensor):
        return True
    origin = source_of(code, node)
    while isinstance(origin, ast.Subscript):
        origin = source_of(code, origin.value)
    return isinstance(origin, ast.Name) and _holds_no_history(code, origin, set())


def _holds_no_history(code: Code, name: ast.Name, seen: set[str]) -> bool:
    """Whether all that is assigned to a variable is new, a batch, or a conversion of such a variable."""
    scopes = code.source.scopes
    if any(code.scope(each) is scopes.owner(name.id, name) for each in code.source.named(ast.arg, name.id)):
        return False
    mentions = scopes.mentions(name)
    if any(_is_altered(code, each) for each in mentions if isinstance(each.ctx, ast.Load)):
        return False
    stores = [each for each in mentions if isinstance(each.ctx, ast.Store)]
    for store in stores:
        value = _assigned_to(code, store)
        while value and (call := code.call(source_of(code, value), "Variable")) and not call.arg(1, "requires_grad"):
            value = call.arg(0)
        origin = value and source_of(code, value)
        if isinstance(origin, ast.Name):
            if origin.id not in {name.id, *seen} and not _holds_no_history(code, origin, {name.id, *seen}):
                return False
        elif not (is_new(code, value) if value else _is_a_batch(code, store)):
            return False
    return bool(stores)


def _is_altered(code: Code, name: ast.Name) -> bool:
    is_assigned_to = isinstance(getattr(code.parent(name), "ctx", None), ast.Store)
    return is_assigned_to or is_written(code, name) or bool(code.call_on(name, "requires_grad_"))


def _assigned_to(code: Code, store: ast.Name) -> ast.expr | None:
    parent, statement = code.parent(store), code.statement(store)
    match statement:
        case ast.Assign(_, value) if parent is statement:
            return value
        case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)) if store in targets and len(targets) == len(values):
            return values[targets.index(store)]
    return None


def _is_a_batch(code: Code, store: ast.Name) -> bool:
    loop = code.statement(store)
    if not isinstance(loop, ast.For):
        return False
    items = loop.iter
    while (call := code.call(items, "enumerate", "tqdm", "iter")) and call.node.args:
        items = call.node.args[0]
    is_loader = code.of(items).all(lambda value: value.kind is Kind.OBJECT and value.const == LOADER)
    return is_loader and not code.project.survey(_may_load_graphs)


def _may_load_graphs(project: Project) -> bool:
    """A batch keeps the history of its items, as when a dataset is made of a model's outputs."""
    items = [(code, each) for code, call in project.calls("TensorDataset", "DataLoader") for each in call.node.args]
    collators = {
        ast.unparse(each.value) for _, call in project.calls("DataLoader") if (each := call.keyword("collate_fn"))
    }
    for source, code in project.files.items():
        for result in source.all(ast.Return):
            if result.value and getattr(code.scope(result), "name", "") in ("__getitem__", *collators):
                items.append((code, result.value))
    return any(_may_hold_a_graph(code, code.of(node)) for code, node in items)


def _may_hold_a_graph(code: Code, known: Fact) -> bool:
    inner = code.facts.elements(known)
    return any(each.any(lambda value: value.has(Mark.GRAD)) for each in (known, inner, code.facts.elements(inner)))


def is_plain_gradient(code: Code, node: ast.expr) -> bool:
    """One that has no graph, and is in none."""
    return getattr(node, "attr", "") == "grad" and not code.project.survey(_has_higher_gradients)


def _has_higher_gradients(project: Project) -> bool:
    stores = (
        node for source in project.files for name in ("grad", "_grad") for node in source.named(ast.Attribute, name)
    )
    return is_named_in(project, "create_graph") or any(isinstance(node.ctx, ast.Store) for node in stores)


def _is_tensor_or_unknown(value: Value) -> bool:
    return value.is_tensor or value.is_unknown


def _is_plain_number(value: Value) -> bool:
    return value.is_number and not value.was_number


def may_be_wrapped(known: Fact) -> bool:
    return known.any(lambda value: value.has(Mark.GRAD | Mark.GRADIENT))
