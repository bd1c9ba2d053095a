from tests.codemods.rules.alone import Alone

rule = Alone("scikit-learn")


def test_rewritten():
    rule.assert_rewrites(
        """
        from sklearn.manifold import TSNE
        x = TSNE(), ''
        """,
        """
        from sklearn.manifold import TSNE
        x = TSNE(init='random', learning_rate=200.0), ''
        """,
    )


def test_left_alone():
    rule.assert_leaves("from sklearn.model_selection import KFold\nfolds = KFold(n_splits=5)")
