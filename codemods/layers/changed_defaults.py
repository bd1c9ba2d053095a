"""Layers and functions whose default behaviour changed."""

import ast

from codemods.callees import Reached, Way, on_reaching
from codemods.defaults import FUNCTIONAL, write_out
from codemods.registered import follow_registry
from migrate.facts import DType, Kind
from migrate.rewrite import ONLY_0_3, Answer, Code, Release, Rule, fixed, review, undecided
from migrate.rewrite.usage import is_pure

dropout_default = Rule(
    "dropout-default",
    "Keep F.dropout off unless it is told to train",
    why="""`F.dropout` did nothing without `training=True`. Today it drops by default, in evaluation too. The author
    probably meant `training=self.training`; the old result is kept.""",
    before="y = F.dropout(Variable(torch.rand(3)), 0.5)",
    after="y = F.dropout(Variable(torch.rand(3)), 0.5, training=False)",
)

align_corners = Rule(
    "align-corners",
    "Keep the corners aligned in upsampling and grid sampling",
    why="""Linear upsampling aligned the corner pixels until 0.4, and `grid_sample` and `affine_grid` did until 1.3.
    Today's default shifts the result by up to half a pixel.""",
    before="grow = nn.Upsample(scale_factor=2, mode='bilinear')",
    after="grow = nn.Upsample(scale_factor=2, mode='bilinear', align_corners=True)",
    cures_elsewhere=True,
)

upsample_scale = Rule(
    "upsample-scale",
    "Keep a fractional scale being worked out from the sizes",
    why="""`scale_factor` only chose the output's size. Today it is also used for sampling, which differs if the size
    was rounded.""",
    before="small = F.interpolate(torch.rand(1, 1, 5, 5), scale_factor=0.5)",
    after="small = F.interpolate(torch.rand(1, 1, 5, 5), scale_factor=0.5, recompute_scale_factor=True)",
    releases=(Release.V0_4_1,),
    cures_elsewhere=True,
)

avg_pool_padding = Rule(
    "avg-pool-padding",
    "Keep padding out of the average in F.avg_pool2d",
    why="""In 0.3 the functions `avg_pool2d` and `avg_pool3d` did not count the padding, though the layers did. Today
    all do.""",
    before="y = F.avg_pool2d(Variable(torch.rand(1, 1, 4, 4)), 3, 1, 1)",
    after="y = F.avg_pool2d(Variable(torch.rand(1, 1, 4, 4)), 3, 1, 1, count_include_pad=False)",
    releases=ONLY_0_3,
)

follow_registry(dropout_default)
follow_registry(align_corners)


@on_reaching(align_corners, "upsample", "Upsample")
def upsample(code: Code, call: Reached) -> Answer:
    position = 3 if call.name == "upsample" else 2
    mode = call.arg(position, "mode")
    if not code.is_0_3 or not call.is_from(FUNCTIONAL, "torch.nn") or call.arg(position + 1, "align_corners"):
        return None
    message = "linear upsampling aligned the corners in 0.3, and no longer does"
    if mode is None:
        unsure = review if call.is_opaque else undecided if call.way is Way.PREPARED else None
        return unsure(call.node, f"{message}; pass align_corners=True if the mode is linear") if unsure else None
    if isinstance(mode, ast.Constant):
        return None if mode.value == "nearest" else write_out(code, call, None, "align_corners=True", message)
    if not is_pure(mode):
        return review(call.node, f"{message}; pass align_corners=True if the mode is linear")
    argument = "align_corners=None if {mode} == 'nearest' else True"
    return fixed(call.node, message, code.edit.add_argument(call.node, argument, mode=mode))


@on_reaching(upsample_scale, "interpolate", "upsample", "Upsample")
def fractional_scale(code: Code, call: Reached) -> Answer:
    scale = call.arg(1 if call.name == "Upsample" else 2, "scale_factor")
    if scale is None or not call.is_from(FUNCTIONAL, "torch.nn") or call.keyword("recompute_scale_factor"):
        return None
    known = code.of(scale)
    factors = code.facts.elements(known) if known.all(lambda value: value.is_sequence) else known
    if (
        factors.all(lambda factor: factor.dtype is DType.LONG or (factor.const or 0.5) % 1 == 0)
        or known.one.kind is Kind.NONE
    ):
        return None
    edits = [code.edit.add_argument(call.node, "recompute_scale_factor=True")]
    if call.name == "upsample":
        function = call.node.args[0] if call.way is Way.PREPARED else call.node.func
        edits.append(code.edit.rename_function(function, f"{FUNCTIONAL}.interpolate"))
    size = call.arg(0 if call.name == "Upsample" else 1, "size")
    if size and not known.all(lambda value: value.is_number or value.is_sequence):
        return None  # either can be None, and the argument is refused beside a size
    return fixed(call.node, "a fractional scale only chose the size, and also steers the sampling today", *edits)


@on_reaching(avg_pool_padding, "avg_pool2d", "avg_pool3d")
def average_pool(code: Code, call: Reached) -> Answer:
    padding = call.arg(3, "padding")
    if padding is None or not call.is_from(FUNCTIONAL) or getattr(padding, "value", None) == 0:
        return None
    return write_out(
        code, call, 5, "count_include_pad=False", "the padding was left out of this average, and counts today"
    )
