import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("overlapping-write")


def test_rewritten():
    rule.assert_rewrites(
        """
        history = torch.rand(2, 5)
        history[:, :-1] = history[:, 1:]
        """,
        """
        history = torch.rand(2, 5)
        history[:, :-1] = history[:, 1:].clone()
        """,
    )


@pytest.mark.parametrize(
    "code",
    ["m = torch.rand(4, 3); m[:2] = m[2:]", "m = torch.rand(4, 3); m[0] = m[1]", "x = [1, 2, 3]; x[:-1] = x[1:]"],
)
def test_left_alone(code):
    rule.assert_leaves(code)
