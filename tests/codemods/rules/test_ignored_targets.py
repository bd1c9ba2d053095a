import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("ignored-targets")


def test_reported():
    rule.assert_reports(
        "criterion = nn.NLLLoss(ignore_index=255)",
        "note",
        "if every target of a batch is ignored, the loss was 0 and is NaN today",
    )


@pytest.mark.parametrize("code", ["nn.CrossEntropyLoss()", "nn.CrossEntropyLoss(ignore_index=0, size_average=False)"])
def test_left_alone(code):
    rule.assert_leaves(code)
