"""With `--device cpu`, code that hard-codes CUDA runs on the CPU. Moving to the GPU leaves a tensor as it is."""

import contextlib
from typing import Any

import torch
from torch import Tensor, nn

from ..runtime.era import CPU_ONLY
from ..runtime.operations import keyword_rule, rule
from ..runtime.switches import Function, provide, replaces
from ..tracing.recorder import relied
from .types import TensorType


def _on_cpu(value: Any) -> Any:
    if isinstance(value, torch.device):
        return torch.device("cpu") if value.type == "cuda" else value
    if isinstance(value, str):
        return "cpu" if value.startswith("cuda") else value.replace("torch.cuda.", "torch.")
    return value


def _device_on_cpu(device: Any) -> Any:
    return "cpu" if type(device) is int else _on_cpu(device)


if CPU_ONLY:

    @keyword_rule
    def device_keyword(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any, ...]:
        if "device" in kwargs:
            kwargs["device"] = _device_on_cpu(kwargs["device"])
        return args

    for _name in ("set_device", "synchronize", "empty_cache", "init"):
        provide(torch.cuda, _name, lambda *args, **kwargs: None)
    for _name in ("device", "device_of", "device_ctx_manager"):
        provide(torch.cuda, _name, lambda *args, **kwargs: contextlib.nullcontext())
    provide(torch.cuda, "current_device", lambda: 0)
    provide(torch.cuda, "get_device_name", lambda *args: "CPU")
else:
    provide(torch.cuda, "device_ctx_manager", torch.cuda.device, "renamed-api")


@rule("cuda", "pin_memory", when=CPU_ONLY)
def stay(modern: Function, x: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    return x


@replaces(nn.Module, "cuda")
def module_to_gpu(modern: Function, self: nn.Module, *args: Any, **kwargs: Any) -> Any:
    if "device_id" in kwargs:
        relied("changed-arguments")
        kwargs["device"] = kwargs.pop("device_id")
    return self if CPU_ONLY else modern(self, *args, **kwargs)


@rule("to", "type", when=CPU_ONLY)
@replaces(nn.Module, "to", "type", when=CPU_ONLY)
def move(modern: Function, moved: Any, *args: Any, **kwargs: Any) -> Any:
    targets = [*map(_device_on_cpu, args[:1]), *args[1:]]
    return modern(moved, *targets, **{name: _device_on_cpu(value) for name, value in kwargs.items()})


@replaces(torch, "set_default_tensor_type")
def default_type(modern: Function, kind: Any) -> None:
    kind = kind.modern if isinstance(kind, TensorType) else kind
    modern(_on_cpu(kind) if CPU_ONLY else kind)


@replaces(nn.parallel, "data_parallel", when=CPU_ONLY)
def data_parallel(
    modern: Function,
    module: nn.Module,
    inputs: Any,
    device_ids: Any = None,
    output_device: Any = None,
    dim: int = 0,
    module_kwargs: Any = None,
) -> Any:
    return module(*(inputs if isinstance(inputs, tuple) else (inputs,)), **module_kwargs or {})
