"""Keywords, positions and defaults."""

from typing import Any

from ...entry import Behaviour, ChangedDefault, Entry, MovedArguments, RenamedKeyword, ReportedBehaviour, TensorKeyword
from .shared import change

RULE = "changed-arguments"
POINTWISE = ("mul", "div", "fmod", "remainder", "eq", "ne", "lt", "le", "gt", "ge")
OPERANDS = "x, y, at = torch.Tensor([1, 2]), torch.Tensor([3, 5]), torch.LongTensor([1, 0])\n"
WEIGHT = "w = nn.Parameter(torch.Tensor([[1], [2]]))\n"
ROWS = "Variable(torch.LongTensor([[1, 1]]))"
TOLERANCES = ("eps", "atol", "rtol")
DOUBLE = "x = Variable(torch.ones(2).double(), requires_grad=True)\n"
NEVER_ON = "this dropout was never on, which looks like a bug; it is kept off, as today's default would turn it on"


def also_in_place(*names: str) -> tuple[str, ...]:
    return tuple(name + tail for name in names for tail in ("", "_"))


def keyword(operations: tuple[str, ...], old: str, new: str, result: str, **more: Any) -> Entry:
    example = (WEIGHT if "w." in result or "=w" in result else OPERANDS) + (
        result if "r = " in result else f"r = {result}.tolist()"
    )
    name = f"{operations[0]}({old}=)"
    return TensorKeyword(
        name=name, operations=operations, old=old, new=new, rule=RULE, **change("0.4", example), **more
    )


def default(
    name: str, argument: str, position: int, version: str, example: str, rule: str = RULE, **more: Any
) -> Entry:
    passed, _, was = argument.partition("=")
    fields = {"keyword": passed, "position": position, "was": was, **change(version, example)}
    return ChangedDefault(name=f"torch.{name}", rule=rule, **fields, **more)


def renamed(name: str, old: str, new: str, version: str, example: str, **more: Any) -> Entry:
    return RenamedKeyword(name=f"torch.{name}", old=old, new=new, rule=RULE, **change(version, example), **more)


ENTRIES = (
    keyword(also_in_place(*POINTWISE), "value", "other", "x.mul(value=2)"),
    keyword(("view_as", "expand_as", "type_as"), "tensor", "other", "x.view_as(tensor=y)"),
    keyword(("type_as",), "t", "other", "Variable(at).type_as(t=Variable(x)).data"),
    keyword(("type",), "new_type", "dtype", "x.type(new_type='torch.LongTensor')"),
    keyword(("type",), "t", "dtype", "Variable(x).type(t='torch.LongTensor').data"),
    keyword(
        also_in_place("index_add", "index_copy", "masked_scatter"),
        "tensor",
        "source",
        "Variable(x).index_add(0, Variable(at), tensor=Variable(y)).data",
    ),
    keyword(
        also_in_place("masked_scatter"),
        "variable",
        "source",
        "Variable(x).masked_scatter(Variable(x) > 1, variable=Variable(y)).data",
    ),
    keyword(
        also_in_place("scatter", "scatter_add"),
        "source",
        "src",
        "Variable(x).scatter(0, Variable(at), source=Variable(y)).data",
    ),
    keyword(("chunk", "unbind", "isnan", "isinf", "isfinite"), "tensor", "input", "torch.chunk(tensor=x, chunks=2)[1]"),
    keyword(("abs", "sum"), "source", "input", "torch.abs(source=-x)"),
    keyword(("chunk",), "n_chunks", "chunks", "x.chunk(n_chunks=2)[1]"),
    keyword(("narrow",), "dimension", "dim", "x.narrow(dimension=0, start=1, length=1)"),
    keyword(("copy_",), "source", "other", "x.copy_(source=y)"),
    keyword(("copy_",), "src", "other", "r = x.copy_(src=y).tolist() == [3, 5]", is_recorded=False),
    keyword(
        ("resize_as",),
        "variable",
        "tensor",
        "Variable(x).resize_as(variable=Variable(y)).data",
        covers=("torch.*.resize_as(variable=)",),
    ),
    keyword(("cat",), "seq", "tensors", "torch.cat(seq=[x, y])"),
    keyword(("stack",), "sequence", "tensors", "torch.stack(sequence=[x, y])"),
    keyword(("matmul",), "tensor1", "input", "torch.matmul(tensor1=torch.eye(2), tensor2=x)"),
    keyword(("matmul",), "tensor2", "other", "torch.matmul(torch.eye(2), tensor2=x)"),
    keyword(("normal",), "means", "mean", "torch.normal(means=x, std=y * 1e-9)"),
    keyword(
        ("backward",),
        "retain_variables",
        "retain_graph",
        "total = (w * w).sum()\ntotal.backward(retain_variables=True)\ntotal.backward()\nr = w.grad.data.tolist()",
        covers=("torch.*.backward(retain_variables=)", "torch.*.backward(...)"),
    ),
    keyword(
        ("F.embedding", "F.embedding_bag"),
        "embedding_matrix",
        "weight",
        f"F.embedding({ROWS}, embedding_matrix=w).data",
        covers=("torch.nn.functional.embedding*(embedding_matrix=)",),
    ),
    keyword(
        ("F.embedding_bag",),
        "indices",
        "input",
        f"F.embedding_bag(embedding_matrix=w, indices={ROWS}).data",
        covers=("torch.nn.functional.embedding_bag(indices=)",),
    ),
    renamed(
        "autograd.backward",
        "variables",
        "tensors",
        "0.4",
        f"{WEIGHT}torch.autograd.backward(variables=[w.sum()])\nr = w.grad.data.tolist()",
    ),
    renamed(
        "autograd.backward",
        "grad_variables",
        "grad_tensors",
        "0.4",
        f"{WEIGHT}torch.autograd.backward([w * 2], grad_variables=[w.detach()])\nr = w.grad.data.tolist()",
    ),
    *(
        renamed(
            "distributions.Normal",
            old,
            new,
            "0.4",
            f"{OPERANDS}r = torch.distributions.Normal(mean=x, std=y).log_prob(y).tolist()",
        )
        for old, new in (("mean", "loc"), ("std", "scale"))
    ),
    renamed("cuda.device", "idx", "device", "0.4", "r = torch.cuda.device(idx=-1).idx"),
    renamed("nn.ParameterList", "parameters", "values", "1.12", f"{WEIGHT}r = len(nn.ParameterList(parameters=[w]))"),
    *(
        renamed("nn.Hardtanh", f"{end}_value", f"{end}_val", "0.4", f"r = nn.Hardtanh({end}_value=0.5).{end}_val")
        for end in ("min", "max")
    ),
    MovedArguments(
        name="torch.autograd.gradcheck",
        position=2,
        keywords=(*TOLERANCES, "raise_exception"),
        rule=RULE,
        **change("2.1", f"{DOUBLE}r = torch.autograd.gradcheck(torch.exp, (x,), 1e-6, 1e-4)"),
    ),
    MovedArguments(
        name="torch.autograd.gradgradcheck",
        position=3,
        keywords=(*TOLERANCES, "gen_non_contig_grad_outputs", "raise_exception"),
        rule=RULE,
        is_recorded=False,  # 0.3 had it only in the module
        **change("2.1", f"{DOUBLE}r = torch.autograd.gradgradcheck(torch.exp, (x,), (x,), 1e-6, 1e-4)"),
    ),
    *(default(name, "steps=100", 2, "1.11", f"r = len(torch.{name}(0, 1))") for name in ("linspace", "logspace")),
    default(
        "optim.LBFGS",
        "tolerance_grad=1e-5",
        4,
        "1.3",
        f"{WEIGHT}r = torch.optim.LBFGS([w]).defaults['tolerance_grad'] * 1e5",
        "argument-meaning",
    ),
    *(
        default(
            f"nn.functional.{name}",
            "training=False",
            2,
            "1.0",
            f"r = F.{name}(Variable(torch.ones(1, 2, 1, 1, 1))).data.view(-1).tolist()",
            "dropout-default",
            remark=NEVER_ON,
        )
        for name in ("dropout", "dropout2d", "dropout3d")
    ),
    *(
        default(
            f"nn.functional.{name}",
            "align_corners=True",
            position,
            "1.3",
            f"r = F.{name}({arguments}).data.tolist()",
            "align-corners",
            remark=f"{name} aligned the corners, and no longer does",
        )
        for name, position, arguments in (
            ("grid_sample", 4, "Variable(torch.Tensor([[[[1, 2], [3, 4]]]])), Variable(torch.ones(1, 1, 1, 2))"),
            ("affine_grid", 2, "Variable(torch.ones(1, 2, 3)), torch.Size([1, 1, 2, 2])"),
        )
    ),
    Behaviour(
        name="linear upsampling aligned the corners",
        rule="align-corners",
        eras=("0.3",),
        **change(
            "0.4", "r = nn.Upsample(scale_factor=2, mode='bilinear')(Variable(torch.eye(2)[None, None])).data.tolist()"
        ),
    ),
    Behaviour(
        name="avg_pool2d did not count the padding",
        rule="avg-pool-padding",
        eras=("0.3",),
        **change("0.4", "r = F.avg_pool2d(Variable(torch.ones(1, 1, 2, 2)), 3, 1, 1).data.tolist()"),
    ),
    Behaviour(
        name="multinomial drew one sample",
        rule=RULE,
        eras=("0.3",),
        **change("0.4", "r = Variable(torch.Tensor([[0, 1]])).multinomial().data.tolist()"),
    ),
    Behaviour(
        name="TensorDataset named its tensors",
        rule=RULE,
        eras=("0.3",),
        covers=("torch.utils.data.*TensorDataset(*_tensor=)",),
        **change(
            "0.4",
            "import torch.utils.data\nr = len(torch.utils.data.TensorDataset(data_tensor=torch.eye(2), target_tensor=torch.eye(2)))",
        ),
    ),
    Behaviour(
        name="the second argument of var and std was keepdim",
        rule="argument-meaning",
        eras=("0.3",),
        **change("0.4", "r = torch.Tensor([[1, 3]]).var(1, True).tolist()"),
    ),
    ReportedBehaviour(
        name="the first argument of named_parameters was memo",
        rule=RULE,
        covers=("torch.*.named_parameters(*)",),
        **change("1.0", "r = [name for name, _ in nn.Linear(1, 1).named_parameters(set(), 'net')]"),
    ),
    Behaviour(
        name="any value was taken as a flag",
        rule="argument-checks",
        **change(
            "1.9",
            """
            layer = nn.Linear(1, 1).train(0)
            r = [bool(layer.training), F.dropout(Variable(torch.ones(2)), 0.5, 0).data.tolist()]
            """,
        ),
    ),
    ReportedBehaviour(
        name="batch norm took an eps of zero",
        rule="argument-checks",
        **change(
            "2.10", "r = nn.BatchNorm1d(2, 0, affine=False)(Variable(torch.Tensor([[1, 2], [3, 2]]))).data.tolist()"
        ),
    ),
)
