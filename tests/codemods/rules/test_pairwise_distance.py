from tests.codemods.rules.alone import Alone

rule = Alone("pairwise-distance")


def test_rewritten():
    rule.assert_rewrites(
        "distance = nn.PairwiseDistance(2)",
        "distance = nn.PairwiseDistance(2, keepdim=True)",
    )


def test_left_alone():
    rule.assert_leaves("def pairwise_distance(a, b):\n    return a - b\npairwise_distance(1, 2)")
