import pytest

from tests.codemods.rules.alone import Alone
from tests.support import migrated

rule = Alone("loss-shape")


def test_rewritten():
    rule.assert_rewrites(
        """
        criterion = nn.L1Loss()
        loss = criterion(Variable(torch.rand(4)), Variable(torch.rand(4, 1)))
        """,
        """
        criterion = nn.L1Loss()
        loss = criterion(Variable(torch.rand(4)), Variable(torch.rand(4, 1)).squeeze(1))
        """,
    )


@pytest.mark.parametrize(
    "code",
    [
        "m = torch.rand(4, 3); F.mse_loss(Variable(m), Variable(m * 2))",
        "m = torch.rand(4, 3); F.cross_entropy(Variable(m), Variable(torch.LongTensor(4)))",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)


@pytest.mark.parametrize(("between", "is_edited"), [("pass", False), ("b = b.t()", True)])
def test_shapes_that_are_asserted_equal(between, is_edited):
    code = f"def f(a, b):\n    assert a.size() == b.shape\n    {between}\n    return F.mse_loss(F.sigmoid(a), b)"
    assert ("reshape_as" in migrated(code, "0.3", [rule.rule]).body) is is_edited
