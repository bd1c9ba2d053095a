import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("deprecated-call")


def test_rewritten():
    rule.assert_rewrites(
        "torch.ones(2).addcmul_(0.5, torch.rand(2), torch.rand(2))",
        "torch.ones(2).addcmul_(torch.rand(2), torch.rand(2), value=0.5)",
    )


@pytest.mark.parametrize(
    "code", ["pattern.sub('', text)", "meter.add(1, 2)", "torch.add(x, y)", "torch.range(0, 1, 0.1)", "image.resize(2)"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
