from tests.codemods.rules.alone import Alone

rule = Alone("adam-betas")


def test_rewritten():
    rule.assert_rewrites(
        "optimizer = torch.optim.Adam(nn.Linear(2, 1).parameters(), 0.1, [0, 0.99])",
        "optimizer = torch.optim.Adam(nn.Linear(2, 1).parameters(), 0.1, [0.0, 0.99])",
    )


def test_left_alone():
    rule.assert_leaves("torch.optim.Adam([], betas=(0.5, 0.999))")
