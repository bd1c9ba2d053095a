import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("volatile")


@pytest.mark.parametrize(
    "code", ["class Option:\n    def __init__(self):\n        self.volatile = True", "dict(volatile=True)"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
