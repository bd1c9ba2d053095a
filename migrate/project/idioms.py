"""Spellings that show which releases of PyTorch a file can have been written for."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from migrate.sources.source import Source
from migrate.sources.syntax import ASYNC_STAND_IN


class Sign(StrEnum):
    ONLY_0_3 = "0.3"
    ONLY_0_4 = "0.4"
    UP_TO_0_4 = "0.4 or earlier"
    DATED = "an old style"  # it still works, but was seldom written after 0.4
    FROM_0_4 = "0.4 or later"
    MODERN = "1.0 or later"


OLD_SIGNS = frozenset({Sign.ONLY_0_3, Sign.UP_TO_0_4})


def _table(by_sign: dict[Sign, str]) -> dict[str, Sign]:
    return {name: sign for sign, names in by_sign.items() for name in names.split()}


_KEYWORDS = _table({
    Sign.ONLY_0_3: "volatile retain_variables",
    Sign.UP_TO_0_4: ASYNC_STAND_IN,
    Sign.DATED: "size_average",
    Sign.FROM_0_4: "non_blocking track_running_stats validate_args",
    Sign.MODERN: "set_to_none rounding_mode weights_only enforce_sorted as_tuple label_smoothing memory_format",
})  # fmt: skip
# From the names of today's torch that the source of 0.3.1, or of 0.4.1, does not have.
_MEMBERS = {
    "torch": _table({
        Sign.UP_TO_0_4: "gesv potrf potrs btrifact trtrs",
        Sign.FROM_0_4: """no_grad enable_grad set_grad_enabled device tensor as_tensor float32 float64 int64 uint8 long
            where allclose bincount einsum empty_like full full_like rand_like randint randn_like isnan isfinite
            logsumexp meshgrid flip argmax argmin sparse_coo_tensor set_default_dtype""",
        Sign.MODERN: """bool BoolTensor bfloat16 linalg special compile inference_mode autocast amp hub func vmap amax amin
            argsort atleast_1d atleast_2d broadcast_tensors broadcast_to bucketize cdist clip column_stack count_nonzero
            cummax diag_embed floor_divide hstack is_grad_enabled isin logical_and logical_not logical_or logit movedim
            nan_to_num nanmean nansum quantile repeat_interleave roll rot90 searchsorted take_along_dim tensor_split
            tensordot tril_indices triu_indices true_divide use_deterministic_algorithms view_as_complex view_as_real
            vstack""",
    }),
    "nn": _table({
        Sign.FROM_0_4: "AdaptiveLogSoftmaxWithLoss Fold GroupNorm LayerNorm ModuleDict ParameterDict Unfold",
        Sign.MODERN: """CELU CTCLoss Flatten GELU Hardsigmoid Hardswish HuberLoss Identity LazyLinear Mish
            MultiheadAttention RMSNorm SiLU SyncBatchNorm Transformer TransformerDecoder TransformerDecoderLayer
            TransformerEncoder TransformerEncoderLayer Unflatten""",
    }),
    "F": _table({
        Sign.FROM_0_4: "group_norm gumbel_softmax interpolate layer_norm",
        Sign.MODERN: "ctc_loss gelu hardswish huber_loss mish one_hot scaled_dot_product_attention silu",
    }),
    "optim": _table({Sign.MODERN: "AdamW NAdam RAdam"}),
    "lr_scheduler": _table({
        Sign.MODERN: "CosineAnnealingWarmRestarts CyclicLR LinearLR MultiplicativeLR OneCycleLR SequentialLR",
    }),
}  # fmt: skip
_METHODS = _table(
    {Sign.FROM_0_4: "requires_grad_ new_zeros new_ones", Sign.MODERN: "bool get_last_lr repeat_interleave"}
)
_ASKS_THE_VERSION = re.compile(r"(?i)version|hasattr|torch_?\d")


@dataclass(frozen=True)
class Evidence:
    path: Path
    line: int
    text: str
    sign: Sign
    cell: int | None = None


def idioms_in(source: Source) -> Iterator[Evidence]:
    """Lines count in the text that is analysed. Code that allows for several releases shows none."""
    if "torch" in source.text:
        found: list[tuple[ast.keyword | ast.expr, str, Sign]] = [
            *_keywords(source),
            *_attributes(source),
            *_wrappers(source),
        ]
        for node, text, sign in found:
            if sign in OLD_SIGNS or not _is_guarded(source, node):
                yield Evidence(source.path, node.lineno, text, sign)


def _keywords(source: Source) -> Iterator[tuple[ast.keyword, str, Sign]]:
    for keyword in source.all(ast.keyword):
        if sign := _KEYWORDS.get(keyword.arg or ""):
            yield keyword, f"{keyword.arg}=".replace(ASYNC_STAND_IN, "async"), sign
        elif keyword.arg == "reduction" and getattr(keyword.value, "value", None) in ("mean", "batchmean"):
            yield keyword, ast.unparse(keyword), Sign.MODERN


def _attributes(source: Source) -> Iterator[tuple[ast.Attribute, str, Sign]]:
    for node in source.all(ast.Attribute):
        owner, parent = getattr(node.value, "id", "") or getattr(node.value, "attr", ""), source.parents[node]
        is_called = isinstance(parent, ast.Call) and parent.func is node
        if (sign := _MEMBERS.get("F" if owner == "functional" else owner, {}).get(node.attr)) and isinstance(
            node.ctx, ast.Load
        ):
            yield node, f"{owner}.{node.attr}", sign
        elif is_called and node.attr in _METHODS and owner not in ("np", "numpy"):
            yield node, f".{node.attr}()", _METHODS[node.attr]
        elif is_called and node.attr == "item" and ("loss" in owner.lower() or "numpy" not in source.text):
            yield node, f"{owner}.item()", Sign.FROM_0_4
        elif node.attr == "last_epoch" and isinstance(parent, ast.AugAssign) and isinstance(parent.op, ast.Sub):
            yield node, "last_epoch -=", Sign.MODERN  # as this tool writes it
        elif "loss" in owner.lower() and node.attr == "data" and ast.unparse(parent).endswith(".data[0]"):
            yield node, f"{owner}.data[0]", Sign.ONLY_0_3


def _wrappers(source: Source) -> Iterator[tuple[ast.Name, str, Sign]]:
    return ((name, "Variable", Sign.DATED) for name in source.named(ast.Name, "Variable")[:1])


def _is_guarded(source: Source, node: ast.AST) -> bool:
    while (parent := source.parents.get(node)) is not None:
        if isinstance(parent, ast.If | ast.IfExp) and _ASKS_THE_VERSION.search(ast.unparse(parent.test)):
            return True
        if isinstance(parent, ast.Try) and parent.handlers and len(parent.body) <= 3:
            return True
        node = parent
    return False
