import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("async-keyword")


def test_rewritten():
    rule.assert_rewrites(
        """
        def load(batch):
            return batch.cuda(0, async=True)  # async=True overlaps
        """,
        """
        def load(batch):
            return batch.cuda(0, non_blocking=True)  # async=True overlaps
        """,
    )


@pytest.mark.parametrize("code", ["async def fetch():\n    pass", "text = 'async=True'"])
def test_left_alone(code):
    rule.assert_leaves(code)
