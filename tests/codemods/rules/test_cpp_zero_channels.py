from tests.codemods.rules.alone import Alone

rule = Alone("cpp-zero-channels")


def test_reported():
    rule.assert_reports(
        "torch::nn::Conv1d(0, 8, 3);", "review", "this convolution has no input channels, and its constructor throws"
    )


def test_left_alone():
    rule.assert_leaves("torch::nn::Conv1d(4, 8, 3);")
