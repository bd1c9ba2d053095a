from tests.codemods.rules.alone import Alone

rule = Alone("distribution-validation")


def test_rewritten():
    rule.assert_rewrites(
        "policy = torch.distributions.Categorical(torch.rand(3))",
        "policy = torch.distributions.Categorical(torch.rand(3), validate_args=False)",
    )


def test_left_alone():
    rule.assert_leaves("class Normal:\n    pass\nNormal()")
