import ast

from migrate.facts import Kind
from migrate.rewrite import Answer, CallSite, Code, Rule, review, undecided

rule = Rule(
    "backward-hook",
    "Report a backward hook whose grad_input holds other gradients today",
    why="""`register_backward_hook` passes the gradients of the operands of a module's last internal operation, and
    some layers are put together differently today. For `Linear`, `grad_input[0]` had one row for each sample, and is
    their sum today. Convolutions, batch norm, pooling in two dimensions and the usual activations are as they were,
    and so is `grad_output`.""",
    before="""
        layer, norms = nn.Linear(3, 4), []
        layer.register_backward_hook(lambda module, grad_input, grad_output: norms.append(grad_input[0].norm()))
    """,
)

ADVICE = {
    "Linear": "grad_input[0] had a row for each sample, which are summed today; grad_output[0] is what it was",
    **dict.fromkeys(
        ("MaxPool1d", "AvgPool1d", "Dropout", "PReLU", "RNN", "LSTM", "GRU", "RNNCell", "LSTMCell", "GRUCell"),
        "grad_input belongs to this layer's last internal operation, which has other operands today",
    ),
}


@rule.on_call("register_backward_hook")
def registered(code: Code, call: CallSite) -> Answer:
    if call.is_ours or code.facts.ran(call.node) or ignores_grad_input(code, call.node):
        return None
    layers = [value.const.rpartition(".")[2] for value in code.of(call.receiver) if value.kind is Kind.OBJECT]
    if changed := next((layer for layer in layers if layer in ADVICE), None):
        return review(call.node, ADVICE[changed])
    return undecided(call.node, "for some layers, such as Linear, grad_input holds other gradients today")


@rule.harmless_if
def ignores_grad_input(code: Code, node: ast.AST) -> bool:
    """A hook that returns gradients must know what they stand for, even if it reads none."""
    call = code.call(node)
    return call is not None and code.of(call.arg(0, "hook")).all(
        lambda value: value.kind is Kind.FUNCTION and reads_only_outputs(value.ref.node)
    )


def reads_only_outputs(hook: ast.FunctionDef | ast.Lambda) -> bool:
    parameters = hook.args.args[: len(hook.args.args) - len(hook.args.defaults)]
    if hook.args.vararg or len(parameters) < 3:
        return False
    if isinstance(hook, ast.Lambda):
        returns = not (isinstance(hook.body, ast.Call) and ast.unparse(hook.body.func).endswith(("append", "print")))
    else:
        returns = any(isinstance(node, ast.Return) and node.value for node in ast.walk(hook))
    return not returns and not any(getattr(node, "id", "") == parameters[-2].arg for node in ast.walk(hook))
