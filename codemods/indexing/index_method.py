from codemods.api.receivers import is_torch
from codemods.suspecting import looks_like_a_tensor
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed_if

rule = Rule(
    "index-method",
    "Write Tensor.index(i) as a subscript",
    why="`Tensor.index` was another way to write a subscript. Today the name belongs to a different method.",
    before="picked = torch.rand(4).index(torch.LongTensor([1, 3]))",
    after="picked = torch.rand(4)[torch.LongTensor([1, 3])]",
    releases=ONLY_0_3,
)


@rule.on_call("index")
def index(code: Code, call: CallSite) -> Answer:
    if not call.is_method or call.receiver is None or len(call.args) != 1 or call.is_opaque:
        return None
    if not looks_like_a_tensor(code, call.receiver):
        return None
    edit = code.edit.replace(call.node, "{tensor}[{index}]", tensor=call.receiver, index=call.args[0])
    return fixed_if(is_torch(code, call), call.node, "Tensor.index was a subscript", edit)
