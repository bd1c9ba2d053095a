"""Where the source does not show a rank or a dtype: a form that is right for all, or the place is undecided."""

import pytest
import torch

from tests.codemods.traced import trace_snippets
from tests.support import migrated, run

pytestmark = pytest.mark.filterwarnings("ignore")
UNDECIDED = [
    ("integer-division", "0.4", "return x.view(-1) / 2"),
    ("integer-division", "0.4", "x /= 2; return x.unsqueeze(0)"),
    ("integer-division", "0.3", "return x.unsqueeze(0).div(y)"),
    ("scalar-cast", "0.4", "return x.unsqueeze(0) * 0.5"),
    ("round-halves", "0.4", "return x.round().long()"),
    ("modulo-in-place", "0.4", "x %= 3; return x.unsqueeze(0)"),
    ("mask-arithmetic", "0.4", "return (1 - mask).float()"),
    ("mask-arithmetic", "0.4", "return mask + y.pad_mask"),
    ("byte-invert", "0.4", "return (~mask).float()"),
    ("narrow-sum", "0.3", "return mask.sum(1)"),
    ("squeeze-to-scalar", "0.3", "return x.squeeze(), x.dim()"),
    ("empty-test", "0.4", "return x.dim() == 1"),
    ("assignment-shape", "0.3", "torch.zeros(4, 1)[y] = x.float()"),
    ("mask-shape", "0.3", "return x[y.float() > 0]"),
]
SETTLED = [
    "return x / y",
    "return x.size(0) / 2",
    "return x.float() / 2",
    "return (x.view(-1) / 2).exp()",
    "return x.view(-1) / y.float()",
    "return 1 - x, x + y, ~x",
    "return 1 - mask.float()",
    "return np.zeros(3).squeeze(), x.squeeze(1)",
    "x[y] = mask",
    "x = x.float(); return x[x > 0]",
    "return x.fft(y.float()), x.zeros_like(y), x.index(y)",
]


def function(body):
    return f"def f(x, y, mask):\n    {body}"


@pytest.mark.parametrize(("rule", "era", "body"), UNDECIDED)
def test_undecided(rule, era, body):
    result = migrated(function(body), era)
    assert rule in {finding.rule for finding in result.undecided}
    assert not result.rules("review")


@pytest.mark.parametrize("body", SETTLED)
def test_no_reason_to_doubt(body):
    result = migrated(function(body))
    assert (result.body, result.findings, result.undecided) == (function(body), [], [])


def test_squeeze_of_any_rank():
    f = run(migrated(function("return x.float().squeeze()")).text)["f"]
    assert [f(torch.ones(size), None, None).shape for size in [(1, 1), (3, 1), (2, 1, 3)]] == [(1,), (3,), (2, 3)]


def test_a_removed_method_on_an_argument_is_rewritten():
    f = run(migrated(function("return x.fft(1).ifft(1), y.potrf()"), "0.4").text)["f"]
    pairs, factor = f(torch.tensor([[1.0, 0], [2, 0]]), 4 * torch.eye(1), None)
    assert (pairs.tolist(), factor.tolist()) == ([[1, 0], [2, 0]], [[2]])


@pytest.mark.parametrize("call", ["eig()", "qr()", "rfft(y)", "stft(4)", "pstrf()", "zeros_like()", "conv_tbc(y, y)"])
def test_a_removed_method_on_an_argument_is_reported(call):
    assert migrated(function(f"return x.{call}"), "0.4").rules("review")


# The body of `f(x)`, what the run passes, and other arguments with their old results.
SEEN_ONCE = {
    "0.3": [
        ("return x.squeeze()", "torch.ones(1, 1)", "torch.ones(2, 2)", [[1, 1], [1, 1]]),
        ("return x.squeeze()", "torch.ones(1, 1, 1)", "torch.ones(1, 2, 2)", [[1, 1], [1, 1]]),
        ("return x.sum(1)", "torch.ones(1, 300) > 0", "torch.Tensor([[0.5, 300]])", [300.5]),
    ],
    "0.4": [
        ("return x / 2", "torch.LongTensor([3])", "torch.Tensor([3])", [1.5]),
        ("return x.div(2.5)", "torch.LongTensor([7])", "torch.Tensor([5])", [2]),
        ("x /= 2; return x", "torch.LongTensor([3])", "torch.Tensor([3])", [1.5]),
        ("return x * 2.5", "torch.LongTensor([3])", "torch.Tensor([3])", [7.5]),
        ("return x + x", "torch.ones(1) > 0", "torch.Tensor([0.25])", [0.5]),
        ("return 1 - x", "torch.ones(1) > 0", "torch.Tensor([0.25])", [0.75]),
        ("x += x\n    return x", "torch.ones(1) > 0", "torch.Tensor([0.25])", [0.5]),
        ("y = torch.zeros(2); y[x] = 1; return y", "torch.ByteTensor([1, 0])", "torch.LongTensor([1, 1])", [0, 1]),
    ],
}


@pytest.mark.parametrize("era", SEEN_ONCE)
def test_a_run_settles_a_place_without_narrowing_it(era, tmp_path):
    cases = SEEN_ONCE[era]
    snippets = [f"def f(x):\n    {body}\nr = f(eval({seen!r}))" for body, seen, _, _ in cases]
    for (body, _, other, expected), traced in zip(cases, trace_snippets(snippets, era, tmp_path), strict=True):
        result = traced.migrated()
        assert not result.undecided and not result.rules("review"), body
        names = run(result.text)
        assert names["r"].flatten().tolist() == traced.result["values"], result.body
        assert names["f"](eval(other)).tolist() == expected, result.body
