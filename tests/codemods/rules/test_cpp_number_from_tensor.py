from tests.codemods.rules.alone import Alone

rule = Alone("cpp-number-from-tensor")


def test_rewritten():
    rule.assert_rewrites(
        "double total = t.sum();",
        "double total = t.sum().item<double>();",
    )


def test_left_alone():
    rule.assert_leaves("double total = t.numel();")
