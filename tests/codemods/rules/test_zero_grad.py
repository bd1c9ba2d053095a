import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("zero-grad")


def test_rewritten():
    rule.assert_rewrites(
        """
        optimizer = torch.optim.SGD(nn.Linear(2, 1).parameters(), 0.1)
        optimizer.zero_grad()
        """,
        """
        optimizer = torch.optim.SGD(nn.Linear(2, 1).parameters(), 0.1)
        optimizer.zero_grad(set_to_none=False)
        """,
    )


@pytest.mark.parametrize(
    "code",
    [
        "class Wrapper:\n    def zero_grad(self):\n        pass\nWrapper().zero_grad()",
        "nn.Linear(1, 1).zero_grad(set_to_none=True)",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
