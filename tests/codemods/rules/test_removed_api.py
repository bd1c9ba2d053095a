import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("removed-api")


def test_reported():
    rule.assert_reports("import torch.legacy.nn", "review", "torch.legacy is gone")


@pytest.mark.parametrize(
    "code",
    [
        "import torch.utils.data",
        "try:\n    from torch.utils.serialization import load_lua\nexcept ImportError:\n    pass",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
