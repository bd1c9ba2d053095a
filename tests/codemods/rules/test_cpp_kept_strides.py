from tests.codemods.rules.alone import Alone

rule = Alone("cpp-kept-strides")


def test_reported():
    rule.assert_reports(
        "auto out = at::ones_like(u); g(out.data_ptr<float>());",
        "review",
        "ones_like now keeps its input's strides, and raw pointers read out as contiguous",
    )


def test_left_alone():
    rule.assert_leaves("auto out = at::ones(u.sizes()); g(out.data_ptr<float>());")
