from codemods.defaults import write_out
from migrate.facts import Kind, Value
from migrate.rewrite import Answer, CallSite, Code, Rule, note

rule = Rule(
    "torch-load",
    "Let torch.load read whole objects, as it did",
    why="""`torch.load` read any pickle: whole models, options, NumPy numbers. Today it reads only tensors by default.
    `weights_only=False` restores that, and with it the risk: it trusts the file, which can run any code.""",
    before="def restore(path): return torch.load(path)",
    after="def restore(path): return torch.load(path, weights_only=False)",
)


@rule.on_call("load")
def load(code: Code, call: CallSite) -> Answer:
    if call.library != "torch.load":
        return None
    message = "torch.load read any object, and now only tensors; weights_only=False trusts the file, which can run code"
    return write_out(code, call, None, "weights_only=False", message)


def is_model(value: Value) -> bool:
    if value.kind is Kind.INSTANCE:
        return bool(value.ref.library_base("torch.nn."))
    return value.kind is Kind.OBJECT and value.const.startswith("torch.nn.")


@rule.on_call("save")
def whole_model(code: Code, call: CallSite) -> Answer:
    if call.library != "torch.save" or not code.of(call.receiver).any(is_model):
        return None
    message = (
        "a whole model that old torch saved lacks attributes that today's layers need; "
        "load such a file once under `torch-migrate run` and save its state_dict()"
    )
    return note(call.node, message)
