import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("index-method")


def test_rewritten():
    rule.assert_rewrites(
        "rows = torch.rand(4, 2).index(torch.rand(4).sort()[1])",
        "rows = torch.rand(4, 2)[torch.rand(4).sort()[1]]",
    )


@pytest.mark.parametrize("code", ["['a', 'b'].index('a')", "'text'.index('x')"])
def test_left_alone(code):
    rule.assert_leaves(code)
