"""The edits that a file gets when it may have been written for a newer release than the rest of its project."""

from dataclasses import dataclass

from migrate.rewrite.rule import Rule

# What these change raises today, or gives the same numbers with and without the edit.
RIGHT_EITHER_WAY = frozenset(
    """adam-betas adam-state argument-checks convolution-rank parameter-write
    assignment-shape batch-norm-rank byte-mask cat-iterable contiguous-in-place data-loader
    data-resize dot-flatten duplicate-index expanded-write gpu-to-numpy hard-coded-cuda index-method integer-parameter
    mask-shape masked-assignment mixed-devices module-name-dots noncontiguous-view numpy-arguments overlapping-write
    pandas-msgpack ragged-array rnn-flags same-size-fallback saved-tensor-write scalar-backward scalar-cat
    scalar-in-place scalar-rank scalar-subscript scheduler-arguments split-write step-before-backward torch-load
    volatile""".split()  # noqa: SIM905
)
SAME_IN_0_3_AND_0_4 = frozenset(
    """adam-eps base-class forked-workers h5py initial-weights pandas scikit-learn scipy tensorboardx
    byte-invert distribution-validation dropout-default mask-arithmetic mask-as-type mask-to-numpy pillow
    round-halves scheduler-order torchvision-behaviour zero-grad""".split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Doubt:
    reason: str
    is_old: bool = False  # only whether it is 0.3 or 0.4 is open

    def allows(self, rule: Rule) -> bool:
        is_safe = (None in rule.releases and not rule.tidies) or rule.name in RIGHT_EITHER_WAY
        return is_safe or (self.is_old and not rule.names.isdisjoint(SAME_IN_0_3_AND_0_4))
