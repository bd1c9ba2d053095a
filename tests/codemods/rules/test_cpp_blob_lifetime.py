from tests.codemods.rules.alone import Alone

rule = Alone("cpp-blob-lifetime")


def test_rewritten():
    rule.assert_rewrites(
        "t.index_put_({torch::from_blob(p, {n}, k)}, u);",
        "t.index_put_({torch::from_blob(p, {n}, k).clone()}, u);",
    )


def test_left_alone():
    rule.assert_leaves("t.index({torch::from_blob(p, {n}, k).clone()});")
