from codemods.api.receivers import is_on_tensor
from codemods.registered import follow_registry
from migrate.differences import TensorKeyword, entries
from migrate.facts import Mark
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Rule, fixed, review

rule = Rule(
    "changed-arguments",
    "Follow arguments that were renamed, moved or lost their default",
    why="Many keywords changed their names, some arguments must be named, and some must be given.",
    before="both = torch.cat(seq=[torch.linspace(0, 1), torch.ones(2)])",
    after="both = torch.cat(tensors=[torch.linspace(0, 1, steps=100), torch.ones(2)])",
    releases=ALWAYS,
    also_cured_by=("rnn-flags", "numpy-arguments"),
)
follow_registry(rule)

# For each function or method, its old keywords and their new names. None means by position.
RENAMED: dict[str, dict[str, str | None]] = {
    "cuda": {"device_id": "device"},
    "typename": {"o": None},
    "TensorDataset": {"data_tensor": None, "target_tensor": None},
}
for _entry in entries(TensorKeyword):
    for _operation in _entry.operations:
        RENAMED.setdefault(_operation.removeprefix("F."), {})[_entry.old] = _entry.new


@rule.on_call(*RENAMED, "add", "sub", "add_", "sub_", "split")
def keywords(code: Code, call: CallSite) -> Answer:
    if not call.node.keywords or not is_on_tensor(code, call):
        return None
    renamed = RENAMED.get(call.name, {})
    if call.name == "split":
        renamed = {} if call.is_method else {"split_size": "split_size_or_sections"}
    elif call.name.startswith(("add", "sub")):
        renamed = {"value": "alpha" if call.keyword("other") else "other"}
    old = [keyword for keyword in call.node.keywords if keyword.arg in renamed]
    if old != call.node.keywords[: len(old)] or [k.arg for k in old] != sorted(k.arg or "" for k in old):
        if any(renamed[keyword.arg or ""] is None for keyword in old):
            return review(call.node, f"{call.name} takes its arguments only by position today")
    proposals = [
        fixed(k, f"{call.name} has no keyword {k.arg} today", code.edit.rename_keyword(k, renamed[k.arg or ""]))
        for k in old
    ]
    if call.name == "copy_" and (broadcast := call.keyword("broadcast")):
        proposals.append(
            fixed(broadcast, "copy_ has no keyword broadcast today", code.edit.remove_argument(call.node, broadcast))
        )
    return proposals


@rule.on_call("multinomial")
def one_sample(code: Code, call: CallSite) -> Answer:
    if not (call.is_from("torch") or code.tensor(call)) or call.is_opaque or call.arg(0, "num_samples"):
        return None
    return fixed(call.node, "the default of num_samples was 1", code.edit.add_argument(call.node, "num_samples=1"))


@rule.on_call("named_parameters")
def memo(code: Code, call: CallSite) -> Answer:
    if code.release and not call.is_ours and (call.keyword("memo") or call.args):
        return review(call.node, "the first argument of named_parameters was memo, which is gone; it is prefix today")
    return None


@rule.on_call("t")
def transpose(code: Code, call: CallSite) -> Answer:
    if not code.is_0_3 or not call.is_method or call.args:
        return None
    is_stack = code.of(call.receiver).any(lambda value: value.has(Mark.VARIABLE) and (value.rank or 0) > 2)
    if not is_stack and not code.relied(call.node, rule.name):
        return None
    edits = code.edit.rename(call.node.func, "transpose"), code.edit.add_argument(call.node, "0, 1")
    return fixed(
        call.node, "t() swapped the first two dimensions of any Variable, and takes only a matrix today", *edits
    )
