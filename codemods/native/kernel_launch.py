from migrate.native import NativeCode, NativeProject, NativeRule, Node
from migrate.rewrite import Answer, note

rule = NativeRule(
    "cpp-kernel-launch",
    "Point out kernels that ignore the current stream or the tensor's device",
    why="""A launch without a stream runs on the default one, and a launch without a device guard on the current
        GPU. That was so in old versions too, so each is a note, made once, at the first such launch.""",
    before="""
        void run(at::Tensor x) {
          kernel<<<blocks, threads>>>(x.data_ptr<float>());
        }
    """,
)

GUARDS = {"CUDAGuard", "OptionalCUDAGuard", "DeviceGuard", "OptionalDeviceGuard", "AutoGPU", "cudaSetDevice"}


def sets_the_device(project: NativeProject) -> bool:
    return any(not GUARDS.isdisjoint(code.source.mentions) for code in project.files.values())


@rule.on_syntax("kernel_call_syntax")
def launch(code: NativeCode, node: Node) -> Answer:
    found = []
    if len(node.parts) < 4 and code.uses_aten:
        message = "kernels launched without a stream ignore torch's current one; pass at::cuda::getCurrentCUDAStream()"
        found.append(note(node, message))
    if code.uses_aten and not code.project.survey(sets_the_device):
        message = "with no device guard, kernels run on the current GPU, not the tensor's; use a c10::cuda::CUDAGuard"
        found.append(note(node, message))
    return found
