import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("clip-grad-norm")


def test_rewritten():
    rule.assert_rewrites(
        """
        norms = []
        norms.append(nn.utils.clip_grad_norm_(nn.Linear(2, 2).parameters(), 1))
        """,
        """
        norms = []
        norms.append(nn.utils.clip_grad_norm_(nn.Linear(2, 2).parameters(), 1).item())
        """,
    )


@pytest.mark.parametrize("code", ["nn.utils.clip_grad_norm_([], 1)", "print('%.2f' % nn.utils.clip_grad_norm_([], 1))"])
def test_left_alone(code):
    rule.assert_leaves(code)
