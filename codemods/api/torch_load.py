from codemods.defaults import write_out
from migrate.rewrite import Answer, CallSite, Code, Rule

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
