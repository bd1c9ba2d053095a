import pytest

from tests.codemods.rules.alone import Alone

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
