import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("type-test")


def test_rewritten():
    rule.assert_rewrites(
        """
        def detach(h):
            return Variable(h.data) if type(h) is Variable else h
        """,
        """
        def detach(h):
            return Variable(h.data) if isinstance(h, torch.Tensor) else h
        """,
    )


@pytest.mark.parametrize("code", ["ok = type([]) == list", "x = Variable(torch.rand(2)); ok = isinstance(x, Variable)"])
def test_left_alone(code):
    rule.assert_leaves(code)
