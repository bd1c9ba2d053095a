from codemods.native.th_names import TENSOR_API, needs_a_port, th_mentions
from migrate.native import CUDA_CONTEXT, TH_HEADER, Call, Declaration, NativeCode, NativeRule, Node, Part, header_of
from migrate.rewrite import ALWAYS, Answer, Proposal, fixed, review

rule = NativeRule(
    "cpp-thc",
    "Replace THC's helpers and the old CUDA context by those of ATen and c10",
    why="""THC is gone, and streams are no longer kept by the global context. Error checks, streams, memory and
        atomics have direct successors. BLAS calls and device tensors do not, and are reported.""",
    before="""
        #include <THC/THC.h>
        void finish() {
          THCState *state = at::globalContext().lazyInitCUDA();
          THCudaCheck(cudaStreamSynchronize(THCState_getCurrentStream(state)));
        }
    """,
    after="""
        #include <ATen/cuda/CUDAContext.h>
        void finish() {
          C10_CUDA_CHECK(cudaStreamSynchronize(at::cuda::getCurrentCUDAStream()));
        }
    """,
    releases=ALWAYS,
)

STREAM, EXCEPTION, ALLOCATOR = (f"c10/cuda/CUDA{name}.h" for name in ("Stream", "Exception", "CachingAllocator"))
RENAMED = {
    "THCudaCheck": ("C10_CUDA_CHECK", EXCEPTION),
    "THCudaCheckWarn": ("C10_CUDA_CHECK_WARN", EXCEPTION),
    "THCCeilDiv": ("at::ceil_div", "ATen/ceil_div.h"),
    "THCRoundUp": ("at::round_up", "ATen/ceil_div.h"),
    "THAssert": ("TORCH_CHECK", "c10/util/Exception.h"),
}
# These lose their first argument, the state.
WITHOUT_STATE = {
    "THCState_getCurrentStream": ("at::cuda::getCurrentCUDAStream", STREAM),
    "THCState_getCurrentStreamOnDevice": ("at::cuda::getCurrentCUDAStream", STREAM),
    "THCState_getCurrentDeviceProperties": ("at::cuda::getCurrentDeviceProperties", CUDA_CONTEXT),
    "THCState_getCurrentBlasHandle": ("at::cuda::getCurrentCUDABlasHandle", CUDA_CONTEXT),
    "THCudaMalloc": ("c10::cuda::CUDACachingAllocator::raw_alloc", ALLOCATOR),
    "THCudaFree": ("c10::cuda::CUDACachingAllocator::raw_delete", ALLOCATOR),
}
OF_THE_CONTEXT = {
    "getCurrentCUDAStream": ("at::cuda::getCurrentCUDAStream", STREAM),
    "getCurrentCUDAStreamOnDevice": ("at::cuda::getCurrentCUDAStream", STREAM),
    "getDefaultCUDAStream": ("at::cuda::getDefaultCUDAStream", STREAM),
    "getCurrentDeviceProperties": ("at::cuda::getCurrentDeviceProperties", CUDA_CONTEXT),
    "getDeviceProperties": ("at::cuda::getDeviceProperties", CUDA_CONTEXT),
    "getNumGPUs": ("at::cuda::getNumGPUs", CUDA_CONTEXT),
}
STATE_GETTERS = ("lazyInitCUDA", "getTHCState")
# CUDA wheels still have these two, as forwarders.
FORWARDED = {"THCAtomics.cuh": "ATen/cuda/Atomic.cuh", "THCDeviceUtils.cuh": "ATen/cuda/DeviceUtils.cuh"}
ADVICE = {
    "THCudaBlas": "use at::addmm or at::bmm, and mind that BLAS is column-major: the operands swap or transpose",
    "THCDeviceTensor": "use t.packed_accessor64<T, N>(), which gives an at::PackedTensorAccessor64",
    "THCNumerics": "use the ordinary operators and math functions, which now take at::Half",
    "THCState": "nothing takes a state any more, so remove it",
    "THError": "use TORCH_CHECK(false, ...), which joins its arguments",
    "THArgCheck": "use TORCH_CHECK, which joins its arguments",
}


def is_thcs(code: NativeCode, name: str) -> bool:
    return not code.defines(name) and not needs_a_port(code)


def checked_memory_call(code: NativeCode, check: Call | None) -> Call | None:
    """In `THCudaCheck(THCudaFree(...))`, from when these two gave an error code."""
    return code.call(check.operand(0), "THCudaMalloc", "THCudaFree") if check and check.name == "THCudaCheck" else None


@rule.on_name(*RENAMED)
def renamed(code: NativeCode, name: Node) -> Answer:
    if not is_thcs(code, name.text) or checked_memory_call(code, code.call_named_by(name)):
        return None
    new, header = RENAMED[name.text]
    if new == "TORCH_CHECK" and code.source.is_before_else(name):
        return review(name, f"{name.text} is now {new}, which needs braces around it before an else")
    return fixed(name, f"{name.text} is now {new}", code.edit.replace(name, new, include=header))


def without_state(code: NativeCode, call: Call | None) -> Proposal | None:
    if call is None or call.name not in WITHOUT_STATE or not call.args:
        return None
    new, header = WITHOUT_STATE[call.name]
    check = code.call_with(call.node)
    whole = check.node if check and checked_memory_call(code, check) else call.node
    parts: list[Part] = [f"{new}(", code.edit.arguments(call.node, 1) if call.args[1:] else "", ")"]
    if call.name == "THCudaMalloc" and len(call.args) == 3:
        parts = ["*", call.args[1], f" = {new}(", call.args[2], ")"]
    gives_error_code = call.name == "THCudaFree" or len(call.args) == 3
    if gives_error_code and not whole.is_statement:
        return None
    return fixed(call.node, f"{call.name} is now {new}", code.edit.replace(whole, *parts, include=header))


@rule.on_call(*WITHOUT_STATE)
def takes_state(code: NativeCode, call: Call) -> Answer:
    return without_state(code, call) if is_thcs(code, call.name) else None


@rule.on_call(*OF_THE_CONTEXT)
def of_the_context(code: NativeCode, call: Call) -> Answer:
    function = call.node.field("function")
    if not (function and call.receiver and code.call(code.names.origin(call.receiver), "globalContext")):
        return None
    new, header = OF_THE_CONTEXT[call.name]
    return fixed(call.node, f"this is now {new}()", code.edit.replace(function, new, include=header))


def is_state(code: NativeCode, found: Declaration) -> bool:
    if found.is_parameter or found.node.type != "declaration" or found.is_function:
        return False
    if sum(child.role == "declarator" for child in found.node.children) > 1:
        return False
    if found.initial:
        is_member = found.initial.compact.endswith("globalContext().thc_state")
        return is_member or bool(code.call(found.initial, *STATE_GETTERS))
    return found.type_name == "THCState" and not code.defines("THCState")


def uses_of_state(code: NativeCode, state: Declaration) -> list[tuple[NativeCode, Node]]:
    """Also in macros, which name it without being given it, and in the files that include this one."""
    name = state.name.text
    uses = [(code, use) for use in code.names.uses(state)]
    for file in {*code.unit, *(file for file in code.project.files.values() if code in file.unit)}:
        free = (node for node in file.source.mentions.get(name, ()) if node.type == "identifier")
        uses += [(file, node) for node in free if not file.names.lookup(node)]
    return uses


def states(code: NativeCode) -> list[Declaration]:
    return [found for declared in code.names.declared.values() for found in declared if is_state(code, found)]


@rule.on_syntax("file")
def unused_state(code: NativeCode, _: Node) -> Answer:
    unused = (state for state in states(code) if not uses_of_state(code, state) and not needs_a_port(code))
    return [
        fixed(state.node, "THCState is gone, and nothing uses it", code.edit.delete(state.node)) for state in unused
    ]


@rule.on_syntax("file")
def without_successor(code: NativeCode, _: Node) -> Answer:
    """One finding in a file for each family of names. TH's tensors belong to cpp-th-extension."""
    if needs_a_port(code):
        return None
    removable = states(code)  # as soon as their uses are, and a use that stays is reported itself
    families: dict[str, Node] = {}
    for name in th_mentions(code):
        is_rewritten = name.text in RENAMED or without_state(code, code.call_named_by(name))
        if not (is_rewritten or TENSOR_API.fullmatch(name.text) or any(s.node.contains(name) for s in removable)):
            families.setdefault(name.text.partition("_")[0], name)
    if not families and not any(map(TENSOR_API.fullmatch, code.source.mentions)):
        for state in removable:
            if any(not without_state(file, file.call_with(use)) for file, use in uses_of_state(code, state)):
                return review(state.node, f"THCState is gone; {ADVICE['THCState']}")
    return [
        review(name, f"{name.text} is gone; {ADVICE.get(family, 'port this to ATen')}")
        for family, name in families.items()
    ]


@rule.on_syntax("preproc_include")
def header(code: NativeCode, node: Node) -> Answer:
    old, path = header_of(node), node.field("path")
    if not (path and TH_HEADER.match(old)) or needs_a_port(code):
        return None
    includes = code.source.of_type("preproc_include")
    new = successor(old)
    if old.rpartition("/")[2] in FORWARDED:
        gone = [name for name in map(header_of, includes) if TH_HEADER.match(name) and successor(name) == CUDA_CONTEXT]
        if not (code.release or gone or th_mentions(code)):
            return None
    elif th_mentions(code):
        return None
    # Of two old headers with one successor, the first becomes it.
    rivals = (other for other in includes if other.parent is node.parent and other is not node)
    if any(header_of(o) == new or (o.start < node.start and successor(header_of(o)) == new) for o in rivals):
        return fixed(node, f"{old} is gone, and {new} is included", code.edit.delete(node))
    return fixed(node, f"{old} is now {new}", code.edit.replace(path, f"<{new}>"))


def successor(header: str) -> str:
    if not TH_HEADER.match(header):
        return header
    return FORWARDED.get(header.rpartition("/")[2], CUDA_CONTEXT if header.startswith("THC") else "ATen/ATen.h")
