import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("sparse-data-write")


def test_rewritten():
    rule.assert_rewrites(
        """
        words = nn.Embedding(3, 2, sparse=True)
        words.weight.grad.data.add_(words.weight.grad.data)
        """,
        """
        words = nn.Embedding(3, 2, sparse=True)
        words.weight.grad.data = words.weight.grad.data.add_(words.weight.grad.data)
        """,
    )


@pytest.mark.parametrize(
    "code", ["nn.Embedding(2, 2).weight.grad.data.zero_()", "nn.Embedding(2, 2, sparse=True).weight.data.zero_()"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
