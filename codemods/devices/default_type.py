import ast

from codemods.placement import has_cuda_default
from codemods.stand_ins import with_helper
from migrate.rewrite import Answer, CallSite, Code, Rule, fixed, review

rule = Rule(
    "cuda-default-type",
    "Keep a program working whose default tensor type is on the GPU",
    why="""After `set_default_tensor_type("torch.cuda.FloatTensor")`, only float tensors were made on the GPU. Today
    torch's own are too, so a loader that shuffles and `random_split` raise, as their generators are on the CPU. In 0.3
    `torch.Tensor.is_cuda` told where the default type was; today it is always true.""",
    before="on_gpu = torch.Tensor.is_cuda",
    after="on_gpu = torch.empty(0).is_cuda",
)


@rule.on(ast.Attribute, named=["is_cuda", "is_sparse"])
def class_attribute(code: Code, node: ast.Attribute) -> Answer:
    if not code.is_0_3 or code.facts.name(node.value) != "torch.Tensor" or not isinstance(node.ctx, ast.Load):
        return None
    message = f"torch.Tensor.{node.attr} told of the default tensor type, and is always true today"
    return fixed(node, message, code.edit.replace(node.value, "{torch}.empty(0)"))


@rule.on_call("DataLoader")
def loader(code: Code, call: CallSite) -> Answer:
    if call.library != "torch.utils.data.DataLoader" or not code.project.survey(has_cuda_default):
        return None
    proposals = []
    if _may_be_set(code, call, 2, "shuffle") or call.arg(3, "sampler") or call.arg(4, "batch_sampler"):
        edit = with_helper(code.edit.wrap(call.node, "shuffling_on_cpu({it})"), "devices.shuffling_on_cpu")
        message = "with a CUDA default tensor type, a loader that shuffles raises today; this one draws on the CPU"
        proposals.append(fixed(call.node, message, edit).either_way())
    leaves_the_thread = _may_be_set(code, call, 5, "num_workers") or _may_be_set(code, call, 7, "pin_memory")
    if leaves_the_thread and not call.arg(6, "collate_fn"):
        message = (
            "with a CUDA default tensor type, numbers and arrays are collated on the GPU today, which fails in a"
            " worker and with pin_memory; if the samples hold any, turn both off or pass a collate_fn"
        )
        proposals.append(review(call.node, message))
    return proposals


def _may_be_set(code: Code, call: CallSite, position: int, name: str) -> bool:
    given = call.arg(position, name)
    return call.is_opaque if given is None else code.of(given).const != 0


@rule.on_call("random_split")
def split(code: Code, call: CallSite) -> Answer:
    if not (call.library or "").startswith("torch.") or call.arg(2, "generator"):
        return None
    if not code.project.survey(has_cuda_default):
        return None
    message = "with a CUDA default tensor type, random_split's default generator is on the wrong device today"
    return fixed(call.node, message, code.edit.add_argument(call.node, "generator=None")).either_way()
