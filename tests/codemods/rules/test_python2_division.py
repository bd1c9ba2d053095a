from tests.codemods.rules.alone import Alone

rule = Alone("python2-division")


def test_rewritten():
    rule.assert_rewrites(
        "half = len('abcd') / 2",
        "half = len('abcd') // 2",
    )


def test_left_alone():
    rule.assert_leaves("half = len('abc') / 2.0")
