from tests.codemods.rules.alone import Alone

rule = Alone("integer-parameter")


def test_rewritten():
    rule.assert_rewrites(
        "flags = nn.Parameter(torch.zeros(3).byte())",
        "flags = nn.Parameter(torch.zeros(3).byte(), requires_grad=False)",
    )


def test_left_alone():
    rule.assert_leaves("nn.Parameter(torch.rand(2))")
