from tests.codemods.rules.alone import Alone

rule = Alone("scipy")


def test_rewritten():
    rule.assert_rewrites(
        """
        import scipy.stats
        votes = scipy.stats.mode([[1], [1]], axis=0)
        """,
        """
        import scipy.stats
        votes = scipy.stats.mode([[1], [1]], axis=0, keepdims=True)
        """,
    )


def test_left_alone():
    rule.assert_leaves("import scipy.stats\nvotes = scipy.stats.mode([1, 1], keepdims=False)")
