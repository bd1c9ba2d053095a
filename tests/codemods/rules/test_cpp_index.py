from tests.codemods.rules.alone import Alone

rule = Alone("cpp-index")


def test_reported():
    rule.assert_reports(
        "u.index({t}).zero_();", "review", "index() with a tensor gives a copy, so this changes nothing"
    )


def test_left_alone():
    rule.assert_leaves("auto rows = u.index({t}); g(rows);")
