import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("tensor-shuffle")


def test_rewritten():
    rule.assert_rewrites(
        """
        import random
        order = torch.randperm(4)
        random.shuffle(order)
        """,
        """
        import random
        order = torch.randperm(4)
        random.shuffle(order.numpy())
        """,
    )


@pytest.mark.parametrize("code", ["np.random.shuffle([1, 2])", "np.random.shuffle(np.arange(3))"])
def test_left_alone(code):
    rule.assert_leaves(code)
