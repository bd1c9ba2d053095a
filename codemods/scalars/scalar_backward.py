import ast

from codemods.fitting import is_fitted
from migrate.facts import shapes
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed, review
from migrate.rewrite.usage import is_pure

rule = Rule(
    "scalar-backward",
    "Give the gradient passed to backward the shape of the loss",
    why="""`loss.backward(one)` with `one = FloatTensor([1])` matched a loss of shape [1]. Today the loss is 0-dim and
    the shapes must be equal.""",
    before="""
        score = Variable(torch.rand(3), requires_grad=True).mean()
        score.backward(torch.FloatTensor([-1]))
    """,
    after="""
        score = Variable(torch.rand(3), requires_grad=True).mean()
        score.backward(torch.FloatTensor([-1]).reshape_as(score))
    """,
    releases=ONLY_0_3,
)


@rule.on_call("backward", "grad")
def gradient(code: Code, call: CallSite) -> Answer:
    if call.library == "torch.autograd.grad":
        return matched(code, call.arg(0, "outputs"), call.arg(2, "grad_outputs"))
    return (
        matched(code, call.receiver, call.arg(0, "gradient")) if call.name == "backward" and code.tensor(call) else None
    )


def matched(code: Code, output: ast.expr | None, given: ast.expr | None) -> Answer:
    if output is None or given is None or is_fitted(code, given):
        return None
    outputs, gradients = code.of(output), code.of(given)
    if not gradients.all(lambda value: value.is_tensor or value.is_unknown):
        return None
    scalar, gradient_is_scalar = (known.all(lambda value: value.is_zero_dim) for known in (outputs, gradients))
    may_be_scalar = outputs.any(lambda value: value.is_zero_dim or value.shape is None)
    one_element = gradients.any(lambda value: value.shape == (1,))
    if scalar == gradient_is_scalar and (scalar or not (may_be_scalar and one_element)):
        return None
    if gradients.any(lambda value: (shapes.numel(value.shape) or 1) > 1):
        return review(given, "this gradient has more elements than its output, which raises today") if scalar else None
    if is_pure(output):
        edit = code.edit.append(given, ".reshape_as({output})", output=output)
    elif scalar:
        edit = code.edit.append(given, ".reshape(())")
    else:
        return None
    return fixed(given, "this gradient and its output both had shape [1]; today one of them is 0-dim", edit)


@rule.on_unanswered
def one_for_all(code: Code, node: ast.AST) -> Answer:
    call = code.call(node, "backward")
    given = call.arg(0, "gradient") if call and call.is_method else None
    if call is None or call.receiver is None or given is None or not is_pure(call.receiver):
        return None
    if not code.of(given).all(lambda value: shapes.numel(value.shape) == 1):
        return None
    edit = code.edit.append(given, ".reshape(()).expand_as({output})", output=call.receiver)
    return fixed(given, "one number served as the gradient of every element; today the shapes must be equal", edit)
