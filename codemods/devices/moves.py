"""`.cuda()`, and the other ways to send a value to the GPU."""

import ast
import re

from codemods.devices.copies import is_on_cpu, relies_on_a_copy
from codemods.devices.target import HAS_GPU, Target, has_gpu_early, or_else
from migrate.facts import Kind, Value
from migrate.rewrite import Answer, CallSite, Code, Edit, Project, Span, fixed, review
from migrate.rewrite.usage import is_pure

NEEDS_GPU = "this needs a GPU; it now uses one where there is one, and else the CPU"
SHARED = (
    "coming from the CPU, this made a copy, and the copy or the original is then changed in place; "
    "without a GPU the two are one tensor, so pass copy=True to `to` if it did come from the CPU"
)
CUDA_DEVICE = re.compile(r"cuda(:.*)?")


def cuda(code: Code, call: CallSite) -> Answer:
    node, receiver = call.node, call.receiver
    if receiver is None or not call.is_method or code.of(receiver).all(_has_own_cuda):
        return None  # the project's own method is ported where it is defined
    if call.is_opaque or not has_torchs_to(code, receiver):
        return only_on_gpu(code, call)
    card, arguments = call.arg(0, "device", "device_id"), code.edit.arguments(node)
    edits = [code.edit.rename(node.func, "to"), *code.edit.name_arguments(node.args[1:], ["non_blocking"])]
    needs_copy = relies_on_a_copy(code, call)
    copies = needs_copy and is_on_cpu(code, receiver)  # else `copy=True` could change what happens on a GPU
    if not arguments:
        target = Target(code, node)
        edits.append(target.defined(code.edit.add_argument(node, target.spelled + ", copy=True" * copies)))
    else:
        edits += _current(code, node, arguments[0]) if card is None else _card(code, call, card)
        edits += [code.edit.add_argument(node, "copy=True")] * copies
    ported = fixed(node, NEEDS_GPU, *edits)
    return [ported, review(node, SHARED)] if needs_copy and not copies else ported


def _current(code: Code, node: ast.Call, first: ast.AST) -> list[Edit]:
    target, start = Target(code, node), code.source.span(first).start
    return [target.defined(Edit(code.source, Span(start, start), (f"{target.spelled}, ",)))]


def _card(code: Code, call: CallSite, card: ast.expr) -> list[Edit]:
    keyword = call.keyword("device", "device_id")
    unnamed = [code.edit.rename_keyword(keyword, None)] if keyword and keyword is call.node.keywords[0] else []
    if (asked := code.call(card, "get_device")) and asked.receiver and not asked.is_ours:
        return [*unnamed, code.edit.replace(card, "{like}.device", like=asked.receiver)]
    target = Target(code, call.node, has_card=True)
    return [*unnamed, target.defined(code.edit.wrap(card, f"{target.name}({{it}})"))]


def _has_own_cuda(value: Value) -> bool:
    return value.kind in (Kind.INSTANCE, Kind.CLASS) and bool(value.ref.member("cuda"))


def has_torchs_to(code: Code, receiver: ast.expr) -> bool:
    """Whether `to` does for it what `cuda` does."""
    scope = code.scope(receiver)
    if isinstance(scope, ast.Lambda | ast.FunctionDef) and _maps_storages(code, scope):
        return False
    own_methods = code.project.survey(_has_own_movers)

    def is_torchs(value: Value) -> bool:
        if value.kind is Kind.INSTANCE:
            is_module = value.ref.library_base("torch.nn.", "torchvision.models.")
            return bool(is_module) and not (value.ref.member("cuda") or value.ref.member("to"))
        return not (value.is_unknown and own_methods)

    return code.of(receiver).all(is_torchs)


def _maps_storages(code: Code, function: ast.Lambda | ast.FunctionDef) -> bool:
    """A storage's `to` takes other arguments."""
    given = (load.arg(0, "map_location") for _, load in code.project.calls("load"))
    name = getattr(function, "name", None)
    return any(each is function or (isinstance(each, ast.Name) and each.id == name) for each in given)


def _has_own_movers(project: Project) -> bool:
    return any(
        function.name in ("cuda", "to") and isinstance(code.parent(function), ast.ClassDef)
        for source, code in project.files.items()
        for function in source.all(ast.FunctionDef)
    )


def only_on_gpu(code: Code, call: CallSite) -> Answer:
    """Leave out, where there is no GPU, a method that gives back its object."""
    if call.receiver is None or not call.is_method:
        return None
    statement = code.parent(call.node)
    if isinstance(statement, ast.Expr) and is_pure(call.receiver):
        if edits := code.edit.nest([statement], f"if {HAS_GPU}:"):
            return fixed(call.node, NEEDS_GPU, *edits)
    # Only one branch runs, so the receiver is still evaluated once.
    edit = code.edit.wrap(call.node, f"{{it}} if {HAS_GPU} else {{itself}}", itself=call.receiver)
    return fixed(call.node, NEEDS_GPU, edit)


def pin_memory(code: Code, call: CallSite) -> Answer:
    return only_on_gpu(code, call) if code.tensor(call) else None


def names_gpu(node: ast.AST | None) -> bool:
    """Whether it is `"cuda"`, `"cuda:1"` or text that is built from one."""
    match node:
        case ast.Constant(str(text)):
            return bool(CUDA_DEVICE.fullmatch(text))
        case ast.BinOp(first) | ast.JoinedStr([first, *_]) | ast.Call(ast.Attribute(first, "format")):
            return names_gpu(first)
    return False


def device_name(code: Code, text: ast.Constant) -> Answer:
    node: ast.AST = text
    while names_gpu(parent := code.parent(node)) or (isinstance(parent, ast.Attribute) and parent.attr == "format"):
        node = parent
    call = code.call(code.parent(parent) if isinstance(parent, ast.keyword) else parent)
    if call and call.library == "torch.device" and len(code.edit.arguments(call.node)) > 1:
        return fixed(text, NEEDS_GPU, or_else(code, call.node, "{torch}.device('cpu')", has_gpu_early(code)))
    if not _takes_a_device(code, parent, call):
        return None
    return fixed(text, NEEDS_GPU, or_else(code, node, "'cpu'", has_gpu_early(code)))


def _takes_a_device(code: Code, parent: ast.AST, call: CallSite | None) -> bool:
    match parent:
        case ast.Assign([ast.Name(name) | ast.Attribute(_, name)]):
            return "dev" in name.lower()
        case ast.keyword("default") if call:
            return any("dev" in str(code.of(option).const) for option in call.args)
        case ast.keyword(name):
            return name in ("device", "map_location") and not (call and call.is_from("torch.cuda"))
    return call is not None and (call.library in ("torch.device", "torch.load") or call.name == "to")


def data_parallel(code: Code, call: CallSite) -> Answer:
    """Unlike the class `DataParallel`, the function raises without a GPU."""
    if not (call.library or "").startswith("torch.nn."):
        return None
    module, inputs = call.arg(0, "module"), call.arg(1, "inputs")
    if module is None or inputs is None or call.is_opaque or call.arg(5, "module_kwargs"):
        return review(call.node, "data_parallel needs a GPU; without one, call the module itself")
    star = "*" * code.of(inputs).all(lambda value: value.kind is Kind.TUPLE)
    edit = code.edit.wrap(call.node, f"{{it}} if {HAS_GPU} else {{module}}({star}{{x}})", module=module, x=inputs)
    return fixed(call.node, NEEDS_GPU, edit)
