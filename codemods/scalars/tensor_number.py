import ast
from functools import partial

from codemods.scalars.consumers import cannot_tell, is_converted, is_key
from codemods.scalars.dimension import as_number_if_scalar, as_numbers_if_vector
from migrate.facts import DType, Fact, Mark, Value
from migrate.rewrite import ONLY_0_3, Answer, Code, Edit, Rule, fixed, fixed_if, review, undecided
from migrate.rewrite.usage import base_of, feeds_backward, is_condition, is_only_used, uses

rule = Rule(
    "tensor-number",
    "Take the number out of an element or a reduction of a bare Tensor",
    why="""Indexing a 0.3 Tensor down to one element, iterating over a vector and reducing a whole Tensor gave Python
    numbers. Today they give 0-dim tensors, which share memory with their tensor, hash by identity, print as
    `tensor(7)`, wrap around in bytes and cannot go into JSON. Uses that cannot tell the difference are left
    alone.""",
    before="""
        labels, groups = torch.LongTensor([2, 0, 2]), {}
        groups[labels[0]] = labels.sum()
        names = [str(label) for label in labels]
    """,
    after="""
        labels, groups = torch.LongTensor([2, 0, 2]), {}
        groups[labels[0].item()] = labels.sum().item()
        names = [str(label) for label in labels.tolist()]
    """,
    releases=ONLY_0_3,
    also_cured_by=("scalar-subscript", "infinity-norm"),
)

ITERATES = {f"builtins.{name}" for name in ("list", "tuple", "set", "frozenset", "sorted", "reversed", "iter", "sum")}
ITERATES |= {"builtins.enumerate", "builtins.zip", "builtins.map", "builtins.filter", "collections.Counter"}
HASHES = ("builtins.set", "builtins.frozenset", "collections.Counter", "builtins.dict.fromkeys")
KEEPS_ELEMENTS = ("builtins.list", "builtins.tuple", "builtins.sorted", "builtins.reversed", "builtins.iter")
ITERATES |= {*HASHES}


@rule.on(ast.Subscript, ast.Call, only=lambda known: known.any(lambda value: value.is_number))
def number(code: Code, node: ast.Subscript | ast.Call) -> Answer:
    result, is_element = code.of(node), isinstance(node, ast.Subscript)
    if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
        return None
    call = code.call(node)
    source = code.tensor(call) if call else code.of(getattr(node, "value", None))
    if not source or not source.any(lambda value: value.is_tensor or value.has(Mark.PLAIN)):
        return None
    if is_element and source.any(lambda value: value.is_zero_dim or not value.is_tensor):
        return None  # `scalar-subscript` has the first; the second can be a list
    places = uses(code, node)
    if any(isinstance(code.parent(place), ast.Attribute) for place in places):
        return None  # already treated as a tensor
    item = partial(as_number, code, node)  # only if it is used, as the editor brackets for it
    what = "this element" if is_element else f"the result of {call and call.name}()"
    if result.all(lambda value: value.was_number):
        if not source.all(lambda value: value.is_integer_tensor) and feeds_backward(code, code.statement(node)):
            return None  # were the facts wrong, item() would silently cut the gradient
        wraps = is_element and source.any(lambda value: value.selects) and not is_condition(code, node)
        if wraps or not cannot_tell(code, node, through_variables=not is_element):
            return fixed(node, f"{what} was a Python number, and is a 0-dim tensor today", item())
    elif result.any(lambda value: value.was_number or value.is_tensor):
        if any(is_key(code, place) for place in places) and not source.any(lambda value: value.has(Mark.VARIABLE)):
            return fixed(node, f"{what} is used as a key; it was a number, and a tensor hashes by identity", item())
        # The truth of a tensor with elements raised in 0.3.
        tested = (code.parent(place) for place in places if isinstance(code.parent(place), ast.Compare))
        is_number = any(
            is_condition(code, test) and not isinstance(getattr(test, "ops", [0])[0], ast.Is | ast.IsNot)
            for test in tested
        )
        is_kept = places != [node] and source.all(lambda value: value.has(Mark.PLAIN))
        if is_number and is_kept and not feeds_backward(code, code.statement(node)):
            return fixed(node, f"{what} was a Python number, and is a 0-dim tensor today", item())
        if result.any(lambda value: value.was_number) and any(needs_a_number(code, place) for place in places):
            return review(node, f"{what} was a Python number if it came from a Tensor, not a Variable", item())
        is_open = result.any(lambda value: value.was_number)
        if is_open and not cannot_tell(code, node, through_variables=not is_element):
            return undecided(node, f"{what} may have been a Python number, which is a 0-dim tensor today")
    return None


def as_number(code: Code, node: ast.expr) -> Edit:
    """An element that only a run showed may be a row with other options or data, unless its use rules that out."""
    call = code.call(node)
    is_reduction = call is not None and code.tensor(call) is not None and not call.args and not call.node.keywords
    is_open = not is_reduction and code.is_only_observed(node, lambda value: value.is_number)
    if is_open and not any(is_key(code, place) or is_converted(code, place) for place in uses(code, node)):
        return as_number_if_scalar(code, node)
    return code.edit.append(node, ".item()")


def as_numbers(code: Code, vector: ast.expr) -> Edit:
    if code.is_only_observed(vector, is_bare_vector) and not is_hashed(code, vector):
        return as_numbers_if_vector(code, vector)
    return code.edit.append(vector, ".tolist()")


def needs_a_number(code: Code, node: ast.expr) -> bool:
    parent = code.parent(node)
    if isinstance(parent, ast.Call):
        return code.facts.name(parent.func) in ("builtins.str", "builtins.round", "builtins.repr", "json.dumps")
    return is_key(code, node)


def is_bare_vector(value: Value) -> bool:
    return value.is_tensor and value.rank == 1 and value.has(Mark.PLAIN) and not value.is_zero_dim


def is_vector(known: Fact) -> bool:
    return known.all(is_bare_vector)


def is_hashed(code: Code, iterable: ast.expr) -> bool:
    """Whether its elements become keys or members of a set. Rows would have hashed by identity, so they are numbers."""
    path: list[int] = []
    node: ast.AST = iterable
    while call := code.call(code.parent(node)):
        if call.library in HASHES or (call.library == "builtins.dict" and path == [0]):
            return call.args[:1] == [node] and (not path or call.library == "builtins.dict")
        if call.library == "builtins.enumerate" and call.args[0] is node:
            path.append(1)
        elif call.library == "builtins.zip" and node in call.args:
            path.append(call.args.index(node))
        elif call.library not in KEEPS_ELEMENTS:
            return False
        node = call.node
    loop = code.parent(node)
    if not isinstance(loop, ast.For | ast.comprehension) or loop.iter is not node:
        return False
    target: ast.expr | None = loop.target
    for position in reversed(path):
        target = next(iter(getattr(target, "elts", ())[position:]), None)
    if not isinstance(target, ast.Name):
        return False
    inside = ast.walk(loop if isinstance(loop, ast.For) else code.parent(loop))
    return any(
        isinstance(name, ast.Name) and name.id == target.id and name is not target and is_key(code, name)
        for name in inside
    )


def may_be_bare_vector(value: Value) -> bool:
    return value.is_tensor and value.rank in (1, None) and not value.has(Mark.VARIABLE) and not value.is_zero_dim


@rule.on(ast.For, ast.comprehension, ast.Starred, ast.Assign)
@rule.on(ast.Call, named=["max", "min", "extend", "update", *(name.rpartition(".")[2] for name in ITERATES)])
def iteration(code: Code, node: ast.AST) -> Answer:
    iterables: list[ast.expr] = []
    if isinstance(node, ast.For | ast.comprehension):
        iterables = [node.iter]
    elif isinstance(node, ast.Starred) or (isinstance(node, ast.Assign) and isinstance(node.targets[0], ast.Tuple)):
        iterables = [node.value]
    elif call := code.call(node):
        over_one = call.library in ("builtins.max", "builtins.min") and len(call.args) == 1
        extends = call.name in ("extend", "update") and code.of(call.receiver).all(lambda value: value.is_sequence)
        iterables = call.args if call.library in ITERATES or over_one or extends else []
    message = "iterating over this vector gave Python numbers, and gives 0-dim tensors today"
    proposals = []
    for iterable in iterables:
        known = code.of(iterable)
        proven = is_vector(known) or (known.all(may_be_bare_vector) and is_hashed(code, iterable))
        if proven or (known.any(is_bare_vector) and not known.any(lambda value: (value.rank or 0) > 1)):
            if not known.any(lambda value: value.is_sequence):
                proposals.append(fixed_if(proven, iterable, message, as_numbers(code, iterable)))
            elif not isinstance(node, ast.Assign):  # what is unpacked is the tuple, where it can be one
                proposals.append(fixed_if(False, iterable, message))  # a list has no tolist()
        elif known.any(may_be_bare_vector) and is_hashed(code, iterable):
            proposals.append(fixed_if(False, iterable, message))
        elif known.any(lambda value: may_be_bare_vector(value) and value.has(Mark.PLAIN)):
            proposals.append(undecided(iterable, f"if this is a vector, {message.replace('this vector', 'it')}"))
    return proposals


@rule.harmless_if
def gives_the_same(code: Code, node: ast.AST) -> bool:
    if isinstance(node, ast.AugAssign):  # the element goes back into its tensor
        is_whole = isinstance(node.op, ast.Add | ast.Sub | ast.Mult) and code.of(node.value).all(is_integer)
        return is_whole or code.of(base_of(node.target)).all(lambda value: value.dtype is DType.FLOAT)
    if not isinstance(node, ast.Subscript | ast.Call | ast.BinOp):
        return False
    if vectors_taken_apart(code, node):
        return code.call(node, "any", "all") is not None
    if is_only_used(code, node, lambda place: isinstance(code.parent(place), ast.Attribute)):
        return True  # already treated as a tensor
    is_element = isinstance(node, ast.Subscript)
    return cannot_tell(code, node, through_variables=not is_element) or feeds_backward(code, code.statement(node))


def is_integer(value: Value) -> bool:
    return value.dtype in (DType.LONG, DType.MASK)


@rule.on_unanswered
def seen_in_a_run(code: Code, node: ast.AST) -> Answer:
    if vectors := vectors_taken_apart(code, node):
        if not all(is_vector(code.of(vector)) for vector in vectors):
            return None
        message = "this vector gave Python numbers, and gives 0-dim tensors today"
        return [fixed(vector, message, as_numbers(code, vector)) for vector in vectors]
    if not isinstance(node, ast.Subscript | ast.Call | ast.BinOp):
        return None
    if code.facts.always_relied(node, rule.name) and code.of(node).all(lambda value: value.is_number):
        return fixed(node, "this was a Python number, and is a 0-dim tensor today", as_number(code, node))
    return None


def vectors_taken_apart(code: Code, site: ast.AST) -> list[ast.expr]:
    """The operands of a loop, or of a function that is not torch's, which can be bare vectors."""
    call = code.call(site)
    is_torch = call is not None and ((call.library or "").startswith("torch.") or code.of(call.receiver).has_tensor)
    may_write = isinstance(site, ast.AugAssign) or (call is not None and call.is_from("heapq", "bisect"))
    if is_torch or may_write or isinstance(site, ast.Subscript | ast.BinOp | ast.Compare):
        return []
    return [operand for operand in code.facts.operands(site) if code.of(operand).any(is_bare_vector)]
