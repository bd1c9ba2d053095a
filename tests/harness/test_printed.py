from pathlib import Path

import pytest

from migrate.harness.printed import Line, Rules, Stream, Tally, compare_lines
from migrate.harness.tokens import plain_tensors
from migrate.harness.tolerance import Tolerance


def agree(one, other, timed=False, rounded=False):
    sides = [[Line(line, timed=timed) for line in plain_tensors(text).split("\n")] for text in (one, other)]
    streams = Stream(sides[0], Path("/a")), Stream(sides[1], Path("/b"))
    return compare_lines(*streams, "output", Rules(Tolerance(), True, rounded), Tally()) is None


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("loss 0.5", "loss tensor(0.5000)"),
        ("0.33333334", "tensor(0.3333, device='cuda:0', grad_fn=<MeanBackward0>)"),
        ("3", "tensor(3., dtype=torch.float64)"),
        ("[0.5]", "0.5"),
        ("[1.0, 2.0]", "[np.float32(1.0), np.float32(2.0)]"),
        ("[1, 2]", "[tensor(1), tensor(2)]"),
        ("[0 1]", "[False  True]"),
        ("tensor([0, 1], dtype=torch.uint8)", "tensor([False,  True])"),
        ("loss Variable containing:\n 0.5000\n[torch.FloatTensor of size 1]\n", "loss tensor(0.5000)"),
        ("\n1.00000e-02 *\n  1.2346  2.0000\n[torch.FloatTensor of size 1x2]\n", "tensor([[0.0123, 0.0200]])"),
        ("\n(0 ,.,.) = \n  1  2\n[torch.LongTensor of size 1x1x2]\n", "tensor([[[1, 2]]])"),
        ("[torch.FloatTensor with no dimension]\n", "tensor([], size=(0, 4))"),
        ("Namespace(a=1, b=[2, 3])", "Namespace(b=[2, 3], a=1)"),
        (
            "\nColumns 0 to 1 \n 1  2\n 4  5\n\nColumns 2 to 2 \n 3\n 6\n[torch.LongTensor of size 2x3]\n",
            "tensor([[1, 2, 3], [4, 5, 6]])",
        ),
        (" 50%|###  | 1/2 [00:01<00:01, 1.00it/s]", "100%|#####| 2/2 [00:00<00:00, 9.00it/s]"),
        ("<Net object at 0x7f00aa00bb00> in /a/x", "<Net object at 0x7f11cc00dd00> in /b/x"),
        ("nan", "tensor(nan)"),
    ],
)
def test_same(one, other):
    assert agree(one, other)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("0.5", "0.6"),
        ("lr 0.0001", "lr 0.0002"),
        ("loss 2.31", "loss 2.30"),
        ("1000000", "1000001"),
        ("0", "tensor(0.6667)"),
        ("-1", "1"),
        ("mse 1.578e-06", "mse 3.2e-06"),
        ("nan", "0.5"),
        ("True", "False"),
        ("cat", "dog"),
        ("1 2", "1 2 3"),
        ("tensor([1, 2])", "tensor([[1],\n        [2]])"),
        ("[1, 2]", "[[1], [2]]"),
        ('{"id": "7"}', '{"id": "tensor(7)"}'),
        ("survival time 3.5", "survival time 4.5"),
    ],
)
def test_different(one, other):
    assert not agree(one, other)


def test_a_date_is_skipped_after_a_clock_was_read_but_a_unit_proves_nothing():
    assert agree("2018-03-01 12:00:01,123 loss 1", "2026-12-25 13:14:15,999 loss 1", timed=True)
    assert not agree("depth error 1.256 m", "depth error 2.5 m", timed=True)


def test_the_last_digit_may_fall_either_way_when_tensors_were_rounded():
    assert agree("2.31", "2.30", rounded=True)
    assert not agree("2.32", "2.30", rounded=True)
