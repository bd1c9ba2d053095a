from tests.codemods.rules.alone import Alone

rule = Alone("cpp-th-extension")


def test_reported():
    rule.assert_reports("THFloatTensor_resizeAs(a, b);", "review", "this file uses TH's C API, which is gone")


def test_left_alone():
    rule.assert_leaves("g(THRESHOLD);")
