from tests.codemods.rules.alone import Alone

rule = Alone("multilabel-loss")


def test_rewritten():
    rule.assert_rewrites(
        "criterion = nn.MultiLabelSoftMarginLoss(reduce=False)",
        "criterion = nn.BCEWithLogitsLoss(reduce=False)",
    )


def test_left_alone():
    rule.assert_leaves("nn.MultiLabelSoftMarginLoss()")
