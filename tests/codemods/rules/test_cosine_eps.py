from tests.codemods.rules.alone import Alone

rule = Alone("cosine-eps")


def test_reported():
    rule.assert_reports(
        "alike = nn.CosineSimilarity(dim=1)",
        "note",
        "cosine similarity differs today for vectors whose norms multiply to less than eps",
    )


def test_left_alone():
    rule.assert_leaves("def cosine_similarity(a, b):\n    return a * b\ncosine_similarity(1, 2)")
