import ast
from collections.abc import Iterator

from codemods.placement import uses_gpu
from codemods.stand_ins import with_helper
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Project, Proposal, Rule, fixed

rule = Rule(
    "rnn-eval-backward",
    "Keep the backward pass of a recurrent layer in eval mode on a GPU",
    why="""0.3 could differentiate an RNN, LSTM or GRU in eval mode, as attacks, saliency maps and frozen parts do. On a
    GPU, cuDNN refuses that today. The layer is called in training mode without its dropout, as 0.3 did.""",
    before="""
        rnn, x = nn.GRU(2, 2), Variable(torch.ones(3, 1, 2))
        if torch.cuda.is_available():
            rnn, x = rnn.cuda(), x.cuda()
        rnn.eval()
        rnn(x)[0].sum().backward()
    """,
    after="""
        rnn, x = nn.GRU(2, 2), Variable(torch.ones(3, 1, 2))
        if torch.cuda.is_available():
            rnn, x = rnn.cuda(), x.cuda()
        rnn.eval()
        with_backward(rnn)(x)[0].sum().backward()
    """,
    releases=ONLY_0_3,
)

RECURRENT = ("LSTM", "GRU", "RNN")


@rule.on_call(*RECURRENT)
def layer_call(code: Code, call: CallSite) -> Answer:
    return (
        _mended(code, call.node) if call.layers and call.node in code.project.survey(_differentiated_in_eval) else None
    )


@rule.on_unanswered
def seen_in_a_run(code: Code, node: ast.AST) -> Answer:
    call = code.call(node)
    return _mended(code, call.node) if call and call.name != "forward" else None


def _mended(code: Code, node: ast.Call) -> Proposal:
    edit = with_helper(code.edit.wrap(node.func, "with_backward({it})"), "devices.with_backward")
    return fixed(node, "on a GPU, cuDNN refuses this layer's backward pass in eval mode today", edit).either_way()


def _differentiated_in_eval(project: Project) -> set[ast.AST]:
    """The calls of recurrent layers that come between `module.eval()` and a backward pass."""
    if not project.survey(uses_gpu):
        return set()
    layers = [(code.scope(call.node), call.node) for code, call in project.calls(*RECURRENT) if call.layers]
    passes = {node: code.scope(node) for code, call in project.calls("backward", "grad") for node in [call.node]}
    found: set[ast.AST] = set()
    for code, switch in project.calls("eval"):
        if switch.receiver is None:
            continue
        module, used = ast.unparse(switch.receiver), set[ast.AST]()
        for call in _while_in_eval(code, switch, module):
            reached = project.functions_reached(call.node)
            given = (call.node.func, *call.args)
            if any(f"{ast.unparse(part)}.".startswith(f"{module}.") for part in given):
                used |= {node for scope, node in layers if node is call.node or scope in reached}
            if call.node in passes or not reached.isdisjoint(passes.values()):
                found |= used
    return found


def _while_in_eval(code: Code, switch: CallSite, module: str) -> Iterator[CallSite]:
    """The later calls of its function, up to one that can go back to training mode."""
    scope, start = code.scope(switch.node), code.source.span(switch.node).end
    trains = {home.scope(call.node) for home, call in code.project.calls("train") if not call.is_ours}
    later = [
        call for node, call in code.calls.items() if code.source.span(node).end > start and code.scope(node) is scope
    ]
    for call in sorted(later, key=lambda call: code.source.span(call.node).end):
        is_switch = call.name == "train" and call.receiver is not None and ast.unparse(call.receiver) == module
        if is_switch or not trains.isdisjoint(code.project.functions_reached(call.node)):
            return
        yield call
