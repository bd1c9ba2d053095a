from tests.codemods.rules.alone import Alone

rule = Alone("softmin")


def test_rewritten():
    rule.assert_rewrites(
        "weights = F.softmin(torch.rand(2, 3), dim=1)",
        "weights = -F.softmax(torch.rand(2, 3), dim=1)",
    )


def test_left_alone():
    rule.assert_leaves("m = torch.rand(4, 3); F.softmax(m, 0)")
