from tests.codemods.rules.alone import Alone

rule = Alone("cpp-out-resize")


def test_reported():
    rule.assert_reports(
        "auto o = at::ones({4}); at::masked_select_out(o, u, t);",
        "review",
        "masked_select_out resizes o, which now warns each time",
    )


def test_left_alone():
    rule.assert_leaves("auto o = at::empty({0}); at::masked_select_out(o, u, t);")
