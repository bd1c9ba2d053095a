"""Public names that were renamed, deprecated or removed."""

from typing import Any

from ...entry import Behaviour, Deprecated, Entry, Inlined, Removed, Renamed
from .shared import ONLY_0_4, change, importing

INITIALISERS = {
    "uniform": "2, 2), 3, 3", "normal": "2, 2), 3, 1e-9", "constant": "2, 2), 3", "eye": "2, 2)", "dirac": "2, 2, 1)",
    "xavier_uniform": "2, 2), 1e-9", "xavier_normal": "2, 2), 1e-9", "kaiming_uniform": "2, 2), 1e9",
    "kaiming_normal": "2, 2), 1e9", "orthogonal": "2, 2), 0", "sparse": "2, 2), 1",
}  # fmt: skip
GRID = "x = Variable(torch.Tensor([[[[1, 2]]]]))\n"
LUA = "Lua files can no longer be read; convert them once with the torchfile package"
SAMPLING = "use torch.distributions and log_prob"
ONE_GPU_EACH = "start a process for each GPU, and use the function without _multigpu"


def deprecated(name: str, new: str, version: str, example: str, **more: Any) -> Entry:
    return Deprecated(name=f"torch.{name}", new=f"torch.{new}", rule="renamed-api", **change(version, example), **more)


def renamed(name: str, new: str, version: str, then: str = "", **more: Any) -> Entry:
    example = importing(f"torch.{name}", then)
    return Renamed(name=f"torch.{name}", new=f"torch.{new}", rule="renamed-api", **change(version, example), **more)


def now_a_method(name: str, method: str, version: str, example: str, **more: Any) -> Entry:
    fields = {"expression": f"torch.Tensor.{method}", "modules": ("torch",), **change(version, example)}
    return Inlined(name=f"torch.{name}", rule="renamed-api", **fields, **more)


def removed(name: str, advice: str, version: str, **more: Any) -> Entry:
    example = importing(f"torch.{name}")
    return Removed(name=f"torch.{name}", advice=advice, rule="removed-api", **change(version, example), **more)


ENTRIES = (
    *(
        deprecated(f"nn.init.{name}", f"nn.init.{name}_", "0.4", f"r = nn.init.{name}(torch.ones({arguments}).tolist()")
        for name, arguments in INITIALISERS.items()
    ),
    deprecated(
        "nn.utils.clip_grad_norm",
        "nn.utils.clip_grad_norm_",
        "0.4",
        """
        w = nn.Parameter(torch.ones(4))
        w.sum().backward()
        nn.utils.clip_grad_norm([w], 1)
        r = w.grad.data.tolist()
        """,
    ),
    *(
        deprecated(
            f"nn.functional.{name}",
            "nn.functional.interpolate",
            "1.0",
            f"{GRID}r = F.{name}(x, scale_factor=2).data.tolist()",
        )
        for name in ("upsample", "upsample_nearest")
    ),
    deprecated("nn.NLLLoss2d", "nn.NLLLoss", "0.4", "r = nn.NLLLoss2d().ignore_index"),
    deprecated("ger", "outer", "1.7", "r = torch.ger(torch.Tensor([1, 2]), torch.Tensor([3])).tolist()"),
    deprecated(
        "distributed.reduce_op",
        "distributed.ReduceOp",
        "1.0",
        "import torch.distributed as dist\nr = dist.reduce_op.SUM != dist.reduce_op.MAX",
    ),
    deprecated(
        "nn.parallel.DistributedDataParallelCPU",
        "nn.parallel.DistributedDataParallel",
        "1.2",
        "r = callable(nn.parallel.DistributedDataParallelCPU)",
        **ONLY_0_4,
    ),
    *(
        deprecated(
            f"cuda.{name}_cached", f"cuda.{name}_reserved", "1.4", f"r = callable(torch.cuda.{name}_cached)", **ONLY_0_4
        )
        for name in ("memory", "max_memory")
    ),
    *(
        renamed(f"nn.{module}.Variable", "autograd.Variable", "0.4", "r = Variable(torch.ones(2)).data.tolist()")
        for module in ("functional", "init", "utils.rnn")
    ),
    *(
        renamed(f"utils.data.distributed.{name}", f"distributed.{name}", "1.0")
        for name in ("get_rank", "get_world_size")
    ),
    renamed("cuda.device_ctx_manager", "cuda.device", "1.0"),
    renamed("utils.model_zoo.HASH_REGEX", "hub.HASH_REGEX", "1.1", "r = HASH_REGEX.search('net-5c10.pth').group(1)"),
    renamed("tensor.Tensor", "Tensor", "1.9", "r = isinstance(torch.ones(1), Tensor)", **ONLY_0_4),
    now_a_method("zero", "zero_", "0.4", "r = callable(torch.zero)"),
    now_a_method(
        "bernoulli_", "bernoulli_", "1.0", "r = torch.bernoulli_(torch.zeros(1), 1.).tolist() == [1]", **ONLY_0_4
    ),
    now_a_method("pin_memory", "pin_memory", "1.2", "r = callable(torch.pin_memory)", **ONLY_0_4),
    Behaviour(
        name="masked_copy is masked_scatter",
        rule="renamed-api",
        covers=("torch.*.masked_copy", "torch.*.masked_copy_"),
        eras=("0.3",),
        **change("0.4", "r = torch.zeros(2).masked_copy_(torch.Tensor([0, 1]) > 0, torch.ones(2)).tolist()"),
    ),
    Behaviour(
        name="sparse_adam was an attribute of torch.optim",
        rule="renamed-api",
        **change("1.0", "r = torch.optim.sparse_adam.SparseAdam.__name__"),
    ),
    removed("legacy", "rewrite it with torch.nn and torch.optim", "1.0"),
    removed("utils.trainer", "write the training loop out", "1.0"),
    *(removed(f"utils.serialization.{name}", LUA, "1.0") for name in ("load_lua", "read_lua_file", "T7Reader")),
    *(removed(f"autograd.{name}", SAMPLING, "0.4") for name in ("StochasticFunction", "stochastic_function")),
    removed("pstrf", "there is no pivoted Cholesky", "1.2", covers=("torch.*.pstrf",)),
    removed("nn.functional.AffineGridGenerator", "use affine_grid with align_corners=True", "1.0"),
    removed("nn.functional.GridSampler", "use grid_sample with align_corners=True", "0.4"),
    removed("nn.functional.Bilinear", "use bilinear", "0.4"),
    removed("nn.functional.ConstantPadNd", "use pad", "1.0"),
    removed("nn.functional.Col2Im", "use fold", "1.0", **ONLY_0_4),
    removed("nn.functional.Im2Col", "use unfold", "1.0", **ONLY_0_4),
    removed("nn.utils.rnn.PackPadded", "use pack_padded_sequence", "1.0", **ONLY_0_4),
    *(
        removed(f"nn.parallel.distributed_{kind}", "use DistributedDataParallel", "1.2", **ONLY_0_4)
        for kind in ("c10d", "cpu")
    ),
    *(
        removed(f"distributed.{name}_multigpu", ONE_GPU_EACH, "2.2", **ONLY_0_4)
        for name in ("broadcast", "all_reduce", "reduce", "all_gather")
    ),
    Behaviour(
        name="the factor of add, addcmul and addmm came before its tensor",
        rule="deprecated-call",
        **change(
            "1.5",
            """
            a, b = torch.Tensor([[1, 2], [3, 4]]), torch.Tensor([[5, 6], [7, 8]])
            sums = [a.clone().add_(-2, b), torch.add(a, 3, b), a.sub(2, b), a.addcmul(2, b, b), torch.addcdiv(a, 2, a, b)]
            products = [a.clone().addmm_(3, -2, a, b), torch.addmm(3, a, -2, b, a)]
            r = [each.tolist() for each in sums + products]
            """,
        ),
    ),
    Behaviour(
        name="upsample_bilinear is interpolate",
        rule="deprecated-call",
        **change("1.0", f"{GRID}r = F.upsample_bilinear(x, scale_factor=2).data.tolist()"),
    ),
    Behaviour(
        name="range is arange with one more",
        rule="deprecated-call",
        **change("0.4", "r = [(torch.range(1, 3) / 2).tolist(), torch.range(0, len('ab') - 1).tolist()]"),
    ),
    Behaviour(
        name="resize of a Variable is a view",
        rule="deprecated-call",
        eras=("0.3",),
        **change("0.4", "r = Variable(torch.Tensor([[1, 2], [3, 4]])).t().resize(4).data.tolist()"),
    ),
    Behaviour(
        name="sample_n is sample with a shape",
        rule="deprecated-call",
        **change("0.4", "r = torch.distributions.Bernoulli(torch.ones(2)).sample_n(3).tolist()"),
    ),
    Behaviour(
        name="saved_variables is saved_tensors",
        rule="renamed-api",
        **change(
            "0.4",
            """
            class Square(torch.autograd.Function):
                @staticmethod
                def forward(ctx, x):
                    ctx.save_for_backward(x)
                    return x * x

                @staticmethod
                def backward(ctx, gradient):
                    return 2 * ctx.saved_variables[0] * gradient

            w = nn.Parameter(torch.Tensor([1, 2]))
            Square.apply(w).sum().backward()
            r = w.grad.data.tolist()
            """,
        ),
    ),
    Behaviour(
        name="the launcher passed --local_rank",
        rule="distributed",
        **ONLY_0_4,
        **change(
            "2.0",
            """
            import argparse
            parser = argparse.ArgumentParser()
            parser.add_argument('--local_rank', type=int)
            r = parser.parse_args(['--local_rank=1']).local_rank == 1
            """,
        ),
    ),
)
