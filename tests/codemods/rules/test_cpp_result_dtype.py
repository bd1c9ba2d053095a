from tests.codemods.rules.alone import Alone

rule = Alone("cpp-result-dtype")


def test_reported():
    rule.assert_reports("return at::full({n, n}, 7);", "review", "full gave Float here, and now gives Long")


def test_left_alone():
    rule.assert_leaves("return at::full({n, n}, 7, t.options());")
