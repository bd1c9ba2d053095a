import ast
from collections.abc import Callable
from typing import Any

from codemods.devices import copies, moves, refusals, runtime_calls, tensor_types
from codemods.devices.choice import is_chosen
from migrate.rewrite import Answer, CallSite, Code, Rule

rule = Rule(
    "hard-coded-cuda",
    "Use the GPU where there is one, and else the CPU",
    why="""Old code often takes a GPU for granted, and stops at its first `.cuda()` on a machine that has none. This is
    the device-agnostic form of PyTorch's 0.4 migration guide. On a GPU the program does what it did, on the same card.
    Code under a flag or a test that already chooses the device is left as it is.""",
    before="model = nn.Linear(2, 1).cuda()",
    after="""
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")

        model = nn.Linear(2, 1).to(device)
    """,
)

Port = Callable[[Code, Any], Answer]


def unless_chosen(port: Port) -> Port:
    def handler(code: Code, subject: CallSite | ast.AST) -> Answer:
        return (
            None if is_chosen(code, subject.node if isinstance(subject, CallSite) else subject) else port(code, subject)
        )

    return handler


rule.on_call("cuda")(unless_chosen(moves.cuda))
rule.on_call("cpu")(unless_chosen(copies.snapshot))
rule.on_call("pin_memory")(unless_chosen(moves.pin_memory))
rule.on_call("data_parallel")(unless_chosen(moves.data_parallel))
rule.on_call(*runtime_calls.WITHOUT_GPU, *runtime_calls.NO_CPU_FORM)(unless_chosen(runtime_calls.cuda_function))
rule.on_call("device", "device_ctx_manager")(unless_chosen(runtime_calls.card_context))
rule.on_call("load")(unless_chosen(runtime_calls.load))
rule.on_call("device_count")(unless_chosen(refusals.card_count))
rule.on(ast.Name, ast.Attribute, only=lambda known: tensor_types.CUDA_TYPE.fullmatch(known.name or ""))(
    unless_chosen(tensor_types.tensor_type)
)


@rule.on(ast.Assert, ast.If)
def refusal(code: Code, node: ast.Assert | ast.If) -> Answer:
    if "cuda" not in code.source.text:
        return None
    answer = refusals.assertion(code, node) if isinstance(node, ast.Assert) else refusals.guard(code, node)
    return answer if answer and not is_chosen(code, node) else None


@rule.on(ast.Constant)
def constant(code: Code, node: ast.Constant) -> Answer:
    if node.value is True:
        answer = refusals.constant_flag(code, node)
        return answer if answer and not is_chosen(code, node) else None
    if not isinstance(node.value, str) or "cuda" not in node.value or is_chosen(code, node):
        return None
    return moves.device_name(code, node) if moves.names_gpu(node) else tensor_types.tensor_type(code, node)
