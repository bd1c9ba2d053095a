import ast
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from codemods.devices.choice import choices, means_gpu
from codemods.devices.flags import Flag, definition_of, unused_name
from codemods.devices.moves import has_torchs_to
from codemods.devices.strays import may_be_on_gpu_anyway, may_exist_only_on_gpu
from codemods.devices.target import Target
from migrate.facts import Kind
from migrate.rewrite import Answer, CallSite, Code, Edit, Proposal, Rule, fixed
from migrate.rewrite.usage import is_pure, same

rule = Rule(
    "chosen-device",
    "Write `if flag: x = x.cuda()` as x.to(device)",
    why="""This is the device-agnostic form of PyTorch's 0.4 migration guide: the flag chooses a device once, and every
    move names that device. A move stays under its flag where the value can be on a GPU although the flag is off, or
    has a `cuda` method of the project's own.""",
    before="""
        use_cuda = torch.cuda.is_available()
        model, x = nn.Linear(2, 1), torch.ones(2)
        if use_cuda:
            model.cuda()
            x = x.cuda()
    """,
    after="""
        use_cuda = torch.cuda.is_available()
        device = torch.device("cuda" if use_cuda else "cpu")
        model, x = nn.Linear(2, 1), torch.ones(2)
        model.to(device)
        x = x.to(device)
    """,
    tidies=True,
)

MESSAGE = "the flag can choose a device, which each move then names"
NO_CARD = ("None", "True", "False", "-1", "0", "''", "[]", "'-1'", "'cpu'", "'cuda'", "'gpu'")


class Branch(NamedTuple):
    node: ast.If | ast.IfExp
    moves: list[CallSite]
    removal: list[Edit] | None  # of the test, if the branch does nothing else


@rule.on(ast.Module)
def branches(code: Code, _: ast.Module) -> Answer:
    by_flag: dict[Flag, list[Branch]] = defaultdict(list)
    for node, moves in _moves_by_branch(code).items():
        branch = Branch(node, moves, _removal(code, node, moves))
        if branch.removal is not None or (isinstance(node, ast.If) and not _is_idle_on_cpu(code, node, moves)):
            by_flag[Flag.of(code, node.test)].append(branch)
    taken: dict[ast.AST, set[str]] = defaultdict(set)
    flags = sorted(by_flag.items(), key=lambda pair: not code.call(pair[1][0].node.test))  # these name `device` first
    return [each for flag, some in flags for each in _ported(code, flag, some, taken)]


def _moves_by_branch(code: Code) -> dict[ast.If | ast.IfExp, list[CallSite]]:
    found: dict[ast.If | ast.IfExp, list[CallSite]] = defaultdict(list)
    calls = (code.call_on(node.value, "cuda") for node in code.source.named(ast.Attribute, "cuda"))
    for call in sorted(filter(None, calls), key=lambda call: code.source.span(call.node).start):
        branch = next((code.parent(test) for test in choices(code, call.node)), None)
        if isinstance(branch, ast.If | ast.IfExp) and _is_in_first_block(code, branch, call.node):
            if _is_only_the_choice(code, branch.test) and _is_repeatable(code, branch.test) and _has_a_form(code, call):
                found[branch].append(call)
    return found


def _is_in_first_block(code: Code, branch: ast.If | ast.IfExp, node: ast.AST) -> bool:
    block = branch.body if isinstance(branch, ast.If) else [branch.body]
    return code.scope(node) is code.scope(branch) and not {node, *code.ancestors(node)}.isdisjoint(block)


def _is_only_the_choice(code: Code, test: ast.expr) -> bool:
    """Neither `cuda and x is not None` nor `gpus > 1` is: where they fail, the program can still be on a GPU."""
    if isinstance(test, ast.BoolOp):
        return all(_is_only_the_choice(code, each) for each in test.values)
    is_about_none = not isinstance(test, ast.Compare) or ast.unparse(test.comparators[0]) in NO_CARD
    return is_about_none and means_gpu(code, test, True)


def _is_repeatable(code: Code, test: ast.expr) -> bool:
    calls = (code.calls[part] for part in ast.walk(test) if isinstance(part, ast.Call))
    is_simple = test.lineno == test.end_lineno and not isinstance(test, ast.IfExp)
    return is_simple and all(call.library == "torch.cuda.is_available" or is_pure(call.node) for call in calls)


def _has_a_form(code: Code, call: CallSite) -> bool:
    """With `to`. A card that is named needs a device of its own."""
    names_a_card = call.node.args or call.is_opaque or call.keyword("device", "device_id")
    return call.receiver is not None and not names_a_card and has_torchs_to(code, call.receiver)


def _removal(code: Code, node: ast.If | ast.IfExp, moves: list[CallSite]) -> list[Edit] | None:
    for move in moves:
        known = code.of(move.receiver)
        if known.any(lambda value: value.kind is Kind.NONE) and isinstance(move.receiver, ast.Name):
            return None
        if move.receiver is None or may_be_on_gpu_anyway(code, move.receiver, node):
            return None
    if isinstance(node, ast.IfExp):
        is_same = _without(moves, node.body) in _forms(node.orelse)
        return [code.edit.replace(node, "{x}", x=node.body)] if is_same else None
    if not node.orelse and any(may_exist_only_on_gpu(code, move.receiver) for move in moves if move.receiver):
        return None
    return code.edit.unnest(node) if _is_idle_on_cpu(code, node, moves) else None


def _is_idle_on_cpu(code: Code, node: ast.If, moves: list[CallSite]) -> bool:
    """Whether without its moves, its first block does what the other does."""
    if node.orelse:
        return [_without(moves, each) for each in node.body] == [_forms(each)[-1] for each in node.orelse]
    return all(_only_moves(code, each, moves) for each in node.body)


def _without(moves: Sequence[CallSite], node: ast.AST) -> str:
    """Its text, as if the moves were not made."""
    text = ast.unparse(node)
    for move in moves:
        whole = ast.unparse(move.node)
        text = text.replace(whole, whole.rpartition(".cuda(")[0])
    return text


def _forms(node: ast.AST) -> tuple[str, str]:
    text = ast.unparse(node)
    return text, text.replace(".cpu()", "")


def _only_moves(code: Code, statement: ast.stmt, moves: Sequence[CallSite]) -> bool:
    """Whether it does nothing on the CPU."""
    receivers = {move.node: move.receiver for move in moves}

    def stays(target: ast.expr, value: ast.expr) -> bool:
        match target, value:
            case (ast.Tuple(targets), ast.Tuple(values)):
                return len(targets) == len(values) and all(map(stays, targets, values))
            case (
                ast.Tuple(targets),
                ast.ListComp(item, [ast.comprehension(each, ast.List(values) | ast.Tuple(values), [])]),
            ):
                return stays(each, item) and len(targets) == len(values) and all(map(same, targets, values))
        receiver = receivers.get(value) if isinstance(value, ast.Call) else None
        return receiver is not None and same(target, receiver) and is_pure(target)

    match statement:
        case ast.Expr(ast.Call() as call):
            return call in receivers and is_pure(receivers[call] or call)
        case ast.Assign([target], value):
            return stays(target, value)
        case ast.For(ast.Name() as counter, ast.Call(ast.Name("range"), bounds), body, []):
            is_own = all(_is_in_a_loop_over(code, each, counter.id) for each in code.source.scopes.mentions(counter))
            return is_own and all(map(is_pure, bounds)) and all(_only_moves(code, each, moves) for each in body)
        case ast.If(test, body, others):
            return is_pure(test) and all(_only_moves(code, each, moves) for each in (*body, *others))
    return False


def _is_in_a_loop_over(code: Code, node: ast.AST, name: str) -> bool:
    """Then it does not matter what another loop has left in the variable."""
    loops = (each for each in code.ancestors(node) if isinstance(each, ast.For))
    comprehensions = (loop for each in code.ancestors(node) for loop in getattr(each, "generators", ()))
    targets = (part for loop in (*loops, *comprehensions) for part in ast.walk(loop.target))
    return any(getattr(part, "id", "") == name for part in targets)


def _ported(code: Code, flag: Flag, some: list[Branch], taken: dict[ast.AST, set[str]]) -> Iterator[Proposal]:
    whole = [branch for branch in some if branch.removal is not None]
    if flag.follows:
        yield from (_proposal(code, branch, f"{flag.follows}.device") for branch in whole)
        return
    if not whole:
        return
    if code.call(test := whole[0].node.test, "is_available") and (target := Target(code, test)).is_variable:
        yield from (_proposal(code, branch, target.spelled, target=target) for branch in some)
        return
    name = unused_name(code, flag.home, taken)
    is_single = sum(len(branch.moves) for branch in some) == 1 and not isinstance(flag.home, ast.Module)
    if not is_single and (defined := definition_of(code, flag, [branch.node for branch in some], name)):
        taken[flag.home].add(name)
        # A branch that does more keeps its test, and names the same device.
        yield from (_proposal(code, branch, name, defined).tied_to(defined) for branch in some)
        return
    for branch in whole:
        if len(branch.moves) == 1:
            quote = code.edit.style.quote
            yield _proposal(code, branch, f"{quote}cuda{quote} if {flag.text} else {quote}cpu{quote}")
        elif defined := definition_of(code, flag, [branch.node], name, right_before=True):
            yield _proposal(code, branch, name, defined)


def _proposal(code: Code, branch: Branch, device: str, *definition: Edit, target: Target | None = None) -> Proposal:
    edits = [*definition, *(branch.removal or ())]
    for move in branch.moves:
        named = code.edit.add_first_argument(move.node, device)
        edits += [code.edit.rename(move.node.func, "to"), target.defined(named) if target else named]
    return fixed(branch.node, MESSAGE, *edits)
