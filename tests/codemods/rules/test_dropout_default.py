import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("dropout-default")


def test_rewritten():
    rule.assert_rewrites(
        "y = F.dropout2d(Variable(torch.rand(1, 2, 3, 3)))",
        "y = F.dropout2d(Variable(torch.rand(1, 2, 3, 3)), training=False)",
    )


@pytest.mark.parametrize(
    "code",
    [
        "m = torch.rand(4, 3); F.dropout(m, 0.5, True)",
        "m = torch.rand(4, 3); F.dropout(m, training=True)",
        "m = torch.rand(4, 3); nn.Dropout()(m)",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
