import ast

from codemods.callees import on_reaching
from codemods.defaults import FUNCTIONAL
from migrate.rewrite import ONLY_0_3, Answer, CallSite, Code, Rule, fixed
from migrate.rewrite.usage import is_pure

rule = Rule(
    "embedding-arguments",
    "Keep the meaning of an embedding's arguments",
    why="""The third argument of `F.embedding` was `max_norm`, and is `padding_idx` today. A negative `padding_idx`
    meant that there was none, and today counts from the end. The backend function that weight-dropped models called
    is gone.""",
    before="rows = F.embedding(Variable(torch.LongTensor([1])), Variable(torch.rand(2, 3)), 1.0)",
    after="rows = F.embedding(Variable(torch.LongTensor([1])), Variable(torch.rand(2, 3)), max_norm=1.0)",
    releases=ONLY_0_3,
)

OLD_ORDER = ("max_norm", "norm_type", "scale_grad_by_freq", "sparse")


@on_reaching(rule, "embedding")
def functional(code: Code, call: CallSite) -> Answer:
    if not call.is_from(FUNCTIONAL) or not 2 < len(call.args) <= 6 or call.is_opaque:
        return None
    edits = code.edit.name_arguments(call.args[2:], OLD_ORDER)
    return fixed(call.node, "the third argument was max_norm, and is padding_idx today", *edits)


@on_reaching(rule, "Embedding")
def layer(code: Code, call: CallSite) -> Answer:
    index = call.arg(2, "padding_idx")
    if index is None or not call.is_from("torch.nn") or code.of(index).const != -1:
        return None
    return fixed(index, "padding_idx=-1 froze no row, and freezes the last one today", code.edit.replace(index, "None"))


@rule.on_call("apply")
def backend(code: Code, call: CallSite) -> Answer:
    if (
        not ast.unparse(call.node.func).endswith("_backend.Embedding.apply")
        or len(call.args) < 3
        or not is_pure(call.args[2])
    ):
        return None
    edits = [code.edit.replace(call.node.func, "{torch}.nn.functional.embedding")]
    edits.append(code.edit.wrap(call.args[2], "None if {it} == -1 else {it}"))
    edits += code.edit.name_arguments(call.args[2:], ("padding_idx", *OLD_ORDER))
    return fixed(call.node, "the backend's Embedding function is gone; -1 meant no padding", *edits)
