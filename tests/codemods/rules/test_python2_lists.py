from tests.codemods.rules.alone import Alone

rule = Alone("python2-lists")


def test_rewritten():
    rule.assert_rewrites(
        "first = {1: 3}.keys()[0]",
        "first = list({1: 3}.keys())[0]",
    )


def test_left_alone():
    rule.assert_leaves("total = sum(map(len, ['a']))")
