import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("argument-checks")


def test_rewritten():
    rule.assert_rewrites(
        "nn.Sequential(nn.Linear(2, 2)).train(0)",
        "nn.Sequential(nn.Linear(2, 2)).train(False)",
    )


@pytest.mark.parametrize("code", ["nn.Linear(1, 1).train(False)", "trainer.train(10)", "nn.BatchNorm2d(3, 1e-3)"])
def test_left_alone(code):
    rule.assert_leaves(code)
