"""Where a project's tensors can be, and edits that suit every device. Shared by several codemods."""

import ast

from codemods.searching import is_named_in
from codemods.stand_ins import with_helper
from migrate.facts import Fact, Kind, Mark
from migrate.rewrite import Code, Edit, Project

GPU_WORDS = ("cuda", "DataParallel", "data_parallel")


def uses_gpu(project: Project) -> bool:
    """A library that names no GPU can still be handed its caller's tensors there."""
    return is_named_in(project, *GPU_WORDS)


def has_cuda_default(project: Project) -> bool:
    """Whether it can make a CUDA type the default."""
    kinds = (code.of(call.arg(0, "t") or call.receiver) for code, call in project.calls("set_default_tensor_type"))
    return any(
        str(kind.const).startswith("torch.cuda.") or (kind.const is None and project.survey(uses_gpu))
        for known in kinds
        for kind in known
    )


def is_on_cpu(code: Code, known: Fact) -> bool:
    return known.all(lambda value: value.has(Mark.CPU)) and not code.project.survey(has_cuda_default)


def may_be_on_gpu(code: Code, known: Fact, depth: int = 2) -> bool:
    """Whether it can be a tensor that was sent there, or a list or tuple that holds one."""
    if known.any(lambda value: value.has(Mark.GPU) and value.kind in (Kind.TENSOR, Kind.UNKNOWN)):
        return True
    sequences = known.where(lambda value: value.is_sequence)
    return bool(depth and sequences) and may_be_on_gpu(code, code.facts.elements(sequences), depth - 1)


def brought_to_cpu(code: Code, node: ast.expr) -> Edit:
    """Right for any value. Another rule can turn what was a 0-dim tensor into a number, which has no `cpu`."""
    known = code.project.unobserved.of(node)
    if known and all(value.is_tensor and not value.is_zero_dim for value in known):
        return code.edit.append(node, ".cpu()")
    return with_helper(code.edit.wrap(node, "copied_to_cpu({it})"), "devices.copied_to_cpu")
