import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("deprecated-call")


def test_rewritten():
    rule.assert_rewrites(
        "torch.ones(2).addcmul_(0.5, torch.rand(2), torch.rand(2))",
        "torch.ones(2).addcmul_(torch.rand(2), torch.rand(2), value=0.5)",
    )


@pytest.mark.parametrize(
    "code", ["pattern.sub('', text)", "meter.add(1, 2)", "torch.add(x, y)", "torch.range(0, 1, 0.1)", "image.resize(2)"]
)
def test_left_alone(code):
    rule.assert_leaves(code)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("F.log_softmax(torch.ones(2, 3))", "F.log_softmax(torch.ones(2, 3), dim=1)"),
        ("F.softmax(torch.ones(2, 3, 4))", "F.softmax(torch.ones(2, 3, 4), dim=0)"),
        ("nn.Softmax()(torch.ones(3))", "nn.Softmax(dim=0)(torch.ones(3))"),
        ("torch.sparse.FloatTensor(i, v, (2, 2))", "torch.sparse_coo_tensor(i, v, (2, 2))"),
    ],
)
def test_softmax_and_sparse_tensors(before, after):
    rule.assert_rewrites(before, after)


@pytest.mark.parametrize("code", ["def f(x):\n    return F.softmax(x)", "torch.sparse.FloatTensor(a, b, c)"])
def test_an_unknown_rank_or_form_is_left_alone(code):
    rule.assert_leaves(code)
