"""Private names that projects imported, mostly along with code that they copied from torch."""

from typing import Any

from ...entry import Entry, Inlined, Removed, Renamed, Replaced
from .shared import ONLY_0_4, change, importing

LOADER = "torch.utils.data.dataloader"
TENSOR_TYPES = {
    "float64": "Double", "float32": "Float", "float16": "Half", "int64": "Long", "int32": "Int", "int16": "Short",
    "int8": "Char", "uint8": "Byte",
}  # fmt: skip
ITERATE = "r = [batch.tolist() for batch in {}(torch.utils.data.DataLoader([1, 2, 3], 2))]"
OWN_WORKERS = "a loader's workers are built otherwise today; use DataLoader with a batch_sampler or collate_fn"
# 0.3 lacked these, but code that is taken for 0.3 is often a little newer.
LATER: dict[str, Any] = {"is_recorded": False}


def internal(kind: type[Entry], name: str, version: str, then: str = "", **more: Any) -> Entry:
    return kind(name=name, rule="torch-internals", **change(version, importing(name, then)), **more)


ENTRIES = (
    internal(Removed, "torch._six", "2.0", advice="use the standard library"),
    *(
        entry
        for module, version in (("torch._six", "2.0"), (LOADER, "1.1"))
        for entry in (
            internal(Inlined, f"{module}.int_classes", version, "r = isinstance(1, int_classes)", expression="int"),
            internal(
                Inlined,
                f"{module}.string_classes",
                version,
                "r = isinstance(b'', string_classes)",
                expression="(str, bytes)",
            ),
        )
    ),
    internal(Inlined, "torch._six.PY2", "2.0", "r = PY2", expression="False"),
    internal(Inlined, "torch._six.PY3", "2.0", "r = PY3", expression="True"),
    internal(Renamed, "torch._six.imap", "2.0", "r = list(imap(abs, [-1]))", new="map"),
    internal(Renamed, "torch._six.exec_", "2.0", "exec_('r = 1')", new="exec"),
    internal(Renamed, "torch._six.inf", "2.0", "r = inf > 1e308", new="math.inf", **LATER),
    internal(Renamed, "torch._six.nan", "2.0", "r = nan != nan", new="math.nan", **LATER),
    internal(
        Renamed,
        "torch._six.container_abcs",
        "2.0",
        "r = isinstance([], container_abcs.Sequence)",
        new="collections.abc",
        **LATER,
    ),
    internal(
        Replaced,
        "torch._six.with_metaclass",
        "2.0",
        "import abc\nclass Row(with_metaclass(abc.ABCMeta, list)): pass\nr = [type(Row).__name__, Row.__base__.__name__]",
        helper="torch_internals.with_metaclass",
    ),
    internal(
        Replaced,
        "torch._six.raise_from",
        "2.0",
        "try:\n    raise_from(KeyError(), OSError('why'))\nexcept KeyError as error:\n    r = str(error.__cause__)",
        helper="torch_internals.raise_from",
    ),
    # It was true in a worker, where it only saved a copy.
    internal(Inlined, f"{LOADER}._use_shared_memory", "1.1", "r = _use_shared_memory", expression="False"),
    internal(
        Inlined,
        f"{LOADER}.numpy_type_map",
        "1.1",
        "r = {name: make([1]).type() for name, make in numpy_type_map.items()}",
        expression="{" + ", ".join(f"'{name}': torch.{kind}Tensor" for name, kind in TENSOR_TYPES.items()) + "}",
        modules=("torch",),
    ),
    internal(
        Renamed,
        f"{LOADER}.pin_memory_batch",
        "1.1",
        "r = pin_memory_batch({'names': ['a'], 'size': 1})",
        new="torch.utils.data._utils.pin_memory.pin_memory",
    ),
    # Not `iter`, which would call itself in the `__iter__` of a subclass.
    *(
        internal(
            Inlined,
            f"{LOADER}.{name}",
            version,
            ITERATE.format(name) + check,
            expression="torch.utils.data.DataLoader.__iter__",
            modules=("torch",),
            **more,
        )
        for name, version, check, more in (
            ("DataLoaderIter", "0.4", "", {}),
            ("_DataLoaderIter", "1.2", " == [[1, 2], [3]]", LATER),
        )
    ),
    *(
        internal(Removed, name, "1.1", advice=OWN_WORKERS)
        for name in (
            *(f"{LOADER}.{name}" for name in ("_worker_loop", "_worker_manager_loop", "_set_SIGCHLD_handler")),
            "torch._C._update_worker_pids",
        )
    ),
    *(
        internal(Removed, f"{LOADER}.{name}", "1.1", advice=OWN_WORKERS, **ONLY_0_4)
        for name in ("ManagerWatchdog", "MANAGER_STATUS_CHECK_INTERVAL")
    ),
    internal(
        Renamed, "torch._utils._accumulate", "2.3", "r = list(_accumulate([1, 2, 3]))", new="itertools.accumulate"
    ),
    internal(
        Renamed, "torch.utils.model_zoo.urlparse", "1.1", "r = urlparse('a://b/c').path", new="urllib.parse.urlparse"
    ),
    internal(Renamed, "torch.utils.model_zoo._download_url_to_file", "1.1", new="torch.hub.download_url_to_file"),
    internal(
        Replaced,
        "torch.autograd.gradcheck.zero_gradients",
        "1.9",
        "w = nn.Parameter(torch.ones(2))\nw.sum().backward()\nzero_gradients([w, None])\nr = w.grad.data.tolist()",
        helper="torch_internals.zero_gradients",
    ),
    internal(
        Replaced,
        "torch.nn.modules.loss._assert_no_grad",
        "1.0",
        "try:\n    r = _assert_no_grad(nn.Parameter(torch.ones(1)))\nexcept AssertionError:\n    r = 'refused'",
        helper="torch_internals._assert_no_grad",
    ),
    internal(Removed, "torch._thnn", "1.3", advice="use torch.nn.functional"),
    internal(Removed, "torch.nn._functions", "1.3", advice="use torch.nn.functional"),
    internal(Removed, "torch.nn.backends.thnn", "1.3", advice="use torch.nn.functional"),
    internal(
        Removed, "torch._TensorBase", "0.4", advice="use torch.Tensor, which is also what a Variable is", eras=("0.3",)
    ),
)
