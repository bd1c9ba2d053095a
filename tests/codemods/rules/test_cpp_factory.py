from tests.codemods.rules.alone import Alone

rule = Alone("cpp-factory")


def test_rewritten():
    rule.assert_rewrites(
        "at::ones(u.type(), {n, n});",
        "at::ones({n, n}, u.options());",
    )


def test_left_alone():
    rule.assert_leaves("at::ones({n, n}, u.options());")
