from migrate.facts import Mark
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Rule, fixed, review

rule = Rule(
    "changed-arguments",
    "Follow arguments that were renamed, moved or lost their default",
    why="""Many keywords changed their names, and some positions their meaning: the second argument of `var` and `std`
    was `keepdim` in 0.3 and is `unbiased` today.""",
    before="spread = torch.rand(2, 3).var(1, True)",
    after="spread = torch.rand(2, 3).var(1, keepdim=True)",
    releases=ALWAYS,
    also_cured_by=("rnn-flags", "numpy-arguments"),
)

POINTWISE = ("mul", "div", "fmod", "remainder", "eq", "ne", "lt", "le", "gt", "ge")
# For each function or method, its old keywords and their new names. None means by position.
RENAMED: dict[str, dict[str, str | None]] = {
    **{name + tail: {"value": "other"} for name in POINTWISE for tail in ("", "_")},
    **{name: {"tensor": "other"} for name in ("view_as", "expand_as")},
    **{name + tail: {"tensor": "source"} for name in ("index_add", "index_copy") for tail in ("", "_")},
    **{name + tail: {"source": "src"} for name in ("scatter", "scatter_add") for tail in ("", "_")},
    **{name: {"tensor": "input"} for name in ("unbind", "isnan", "isinf", "isfinite")},
    **{name: {"source": "input"} for name in ("abs", "sum")},
    "type_as": {"tensor": "other", "t": "other"},
    "type": {"new_type": "dtype", "t": "dtype"},
    "cuda": {"device_id": "device"},
    "chunk": {"n_chunks": "chunks", "tensor": "input"},
    "narrow": {"dimension": "dim"},
    "copy_": {"source": "other", "src": "other"},
    "masked_scatter": {"tensor": "source", "variable": "source"},
    "resize_as": {"variable": "tensor"},
    "cat": {"seq": "tensors"},
    "stack": {"sequence": "tensors"},
    "matmul": {"tensor1": "input", "tensor2": "other"},
    "normal": {"means": "mean"},
    "backward": {"retain_variables": "retain_graph", "variables": "tensors", "grad_variables": "grad_tensors"},
    "Normal": {"mean": "loc", "std": "scale"},
    "embedding": {"embedding_matrix": "weight"},
    "embedding_bag": {"embedding_matrix": "weight", "indices": "input"},
    "device": {"idx": "device"},
    "typename": {"o": None},
    "ParameterList": {"parameters": "values"},
    "TensorDataset": {"data_tensor": None, "target_tensor": None},
}  # fmt: skip
# Arguments that must be named today, from this position on.
NAMED_FROM = {
    "gradcheck": (2, ("eps", "atol", "rtol", "raise_exception")),
    "gradgradcheck": (3, ("eps", "atol", "rtol", "gen_non_contig_grad_outputs", "raise_exception")),
    "from_pretrained": (2, ("sparse",)),
}


def is_torch(code: Code, call: CallSite) -> bool:
    if call.library:
        return call.library.startswith("torch.")
    return bool(code.tensor(call)) and (
        call.name in ("cuda", "backward") or code.of(call.receiver).any(lambda v: v.is_tensor)
    )


@rule.on_call(*RENAMED, "add", "sub", "add_", "sub_", "split")
def keywords(code: Code, call: CallSite) -> Answer:
    if not call.node.keywords or not is_torch(code, call):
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


@rule.on_call(*NAMED_FROM)
def named_only(code: Code, call: CallSite) -> Answer:
    start, names = NAMED_FROM[call.name]
    if (
        code.release is None
        or not (call.library or "").startswith("torch.")
        or len(call.args) <= start
        or call.is_opaque
    ):
        return None
    edits = code.edit.name_arguments(call.args[start:], names)
    return fixed(call.node, f"these arguments of {call.name} must be named today", *edits)


@rule.on_call("var", "std")
def spread(code: Code, call: CallSite) -> Answer:
    if not code.is_0_3 or len(call.args) < 2 or call.is_opaque or not is_torch(code, call):
        return None
    known = code.of(call.receiver)
    if len(call.args) > 2 and not known.all(lambda value: value.has(Mark.VARIABLE)):
        is_plain = known.all(lambda value: value.has(Mark.PLAIN))
        return (
            None
            if is_plain
            else review(call.node, "on a Variable keepdim came before unbiased, and on a Tensor after it")
        )
    edits = code.edit.name_arguments(call.args[1:], ("keepdim", "unbiased"))
    return fixed(call.node, f"the second argument of {call.name} was keepdim, and is unbiased today", *edits)


@rule.on_call("linspace", "logspace", "multinomial", "LBFGS")
def lost_default(code: Code, call: CallSite) -> Answer:
    position, name, old = {"multinomial": (0, "num_samples", "1"), "LBFGS": (4, "tolerance_grad", "1e-5")}.get(
        call.name, (1, "steps", "100")
    )
    is_bare_method = call.name == "multinomial" and call.is_method and code.tensor(call)
    if not (call.is_from("torch", "torch.optim") or is_bare_method) or call.is_opaque or call.arg(position, name):
        return None
    if (call.name == "LBFGS" and code.release is None) or (
        call.keyword("start", "end") and len(call.node.keywords) > 2
    ):
        return None
    return fixed(call.node, f"the default of {name} was {old}", code.edit.add_argument(call.node, f"{name}={old}"))


@rule.on_call("named_parameters", "grad")
def dropped(code: Code, call: CallSite) -> Answer:
    if call.name == "grad":
        if code.is_0_3 and call.library == "torch.autograd.grad" and code.of(call.arg(5, "only_inputs")).const is False:
            return review(
                call.node, "only_inputs=False also filled .grad of the other leaves, and is ignored today; use backward"
            )
    elif code.release and not call.is_ours and (call.keyword("memo") or call.args):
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
