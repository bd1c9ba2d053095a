"""The functions of `torch.cuda` that raise without a GPU, and files that were saved on one."""

import ast

from codemods.devices.choice import means_gpu
from codemods.devices.moves import NEEDS_GPU, names_gpu
from codemods.devices.target import HAS_GPU, has_gpu_early, or_else
from migrate.rewrite import Answer, CallSite, Code, Project, fixed, review

# What stands for each one's result where there is no GPU.
WITHOUT_GPU = {
    "set_device": "None", "synchronize": "None", "init": "None", "current_device": "-1", "get_device_name": "'CPU'",
    "get_rng_state": "None", "set_rng_state": "None", "set_rng_state_all": "None",
    "reset_max_memory_allocated": "None", "reset_max_memory_cached": "None",
}  # fmt: skip
NO_CPU_FORM = (
    "Stream", "Event", "current_stream", "current_blas_handle", "get_device_properties", "get_device_capability",
    "cudart", "broadcast", "broadcast_coalesced", "reduce_add", "reduce_add_coalesced",
)  # fmt: skip


def cuda_function(code: Code, call: CallSite) -> Answer:
    if not (call.library or "").startswith("torch.cuda."):
        return None
    node, parent = call.node, code.parent(call.node)
    if call.name in NO_CPU_FORM:
        return review(node, f"{call.library} needs a GPU and has no form for the CPU, so this runs only on one")
    if isinstance(parent, ast.Expr) and (edits := code.edit.nest([parent], f"if {HAS_GPU}:")):
        return fixed(node, "this raises without a GPU, and is now left out there", *edits)
    user = code.call(code.parent(parent) if isinstance(parent, ast.keyword) else parent)
    is_device = call.name == "current_device" and user and (user.name == "to" or getattr(parent, "arg", "") == "device")
    return fixed(node, NEEDS_GPU, or_else(code, node, "'cpu'" if is_device else WITHOUT_GPU[call.name]))


def card_context(code: Code, call: CallSite) -> Answer:
    """With -1, `with torch.cuda.device(...)` does nothing."""
    card = call.arg(0, "device", "idx")
    if not call.is_from("torch.cuda") or card is None or _chooses(code, card) or code.call(card, "get_device"):
        return None
    return None if code.of(card).const == -1 else fixed(call.node, NEEDS_GPU, or_else(code, card, "-1"))


def _chooses(code: Code, node: ast.expr) -> bool:
    return isinstance(node, ast.IfExp) and any(means_gpu(code, node.test, outcome) for outcome in (True, False))


def load(code: Code, call: CallSite) -> Answer:
    if call.library != "torch.load" or call.is_opaque or not code.project.survey(_uses_cuda):
        return None
    message = "a file that was saved on a GPU loads without one only with map_location"
    test = has_gpu_early(code)
    if (given := call.arg(0, "map_location")) is not None:
        maps_to_gpu = isinstance(given, ast.Dict) and any(map(names_gpu, given.values))
        return fixed(call.node, message, or_else(code, given, "'cpu'", test)) if maps_to_gpu else None
    user = code.call(code.parent(call.node), "load_state_dict")
    is_copied_in = user and not user.is_ours  # so where it is loaded to makes no difference
    place = "'cpu'" if is_copied_in else f"None if {test} else 'cpu'"
    return fixed(call.node, message, code.edit.add_argument(call.node, f"map_location={place}"))


def _uses_cuda(project: Project) -> bool:
    return any(source.named(ast.Attribute, "cuda") for source in project.files)
