"""What old releases allowed on a GPU, real or simulated, and today's does not."""

from typing import Any

import torch
from torch import nn

from ..runtime.switches import Function, provide, replaces
from ..tracing.recorder import relied
from .types import TensorType

provide(torch.cuda, "device_ctx_manager", torch.cuda.device, "renamed-api")


@replaces(nn.Module, "cuda")
def module_to_gpu(modern: Function, self: nn.Module, *args: Any, **kwargs: Any) -> Any:
    if "device_id" in kwargs:
        relied("changed-arguments")
        kwargs["device"] = kwargs.pop("device_id")
    return modern(self, *args, **kwargs)


@replaces(torch, "set_default_tensor_type")
def default_type(modern: Function, kind: Any) -> None:
    modern(kind.modern if isinstance(kind, TensorType) else kind)
