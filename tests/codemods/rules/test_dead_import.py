from tests.codemods.rules.alone import Alone

rule = Alone("dead-import")


def test_reported():
    rule.assert_reports(
        """
        from torchtext.data import BucketIterator
        batches = BucketIterator([], 4)
        """,
        "review",
        "torchtext's Field, Dataset and Iterator API is gone",
    )


def test_left_alone():
    rule.assert_leaves("import torch.utils.data")
