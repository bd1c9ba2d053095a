from tests.codemods.rules.alone import Alone

rule = Alone("iterator-next")


def test_rewritten():
    rule.assert_rewrites(
        """
        batches = iter(torch.utils.data.DataLoader([1, 2]))
        first = batches.next()
        """,
        """
        batches = iter(torch.utils.data.DataLoader([1, 2]))
        first = next(batches)
        """,
    )


def test_left_alone():
    rule.assert_leaves("class Stream:\n    def next(self):\n        return 1\nStream().next()")
