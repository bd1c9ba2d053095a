from tests.codemods.rules.alone import Alone

rule = Alone("batch-norm-rank")


def test_rewritten():
    rule.assert_rewrites(
        """
        norm = nn.BatchNorm2d(3)
        y = norm(Variable(torch.rand(4, 3)))
        """,
        """
        norm = nn.BatchNorm1d(3)
        y = norm(Variable(torch.rand(4, 3)))
        """,
    )


def test_left_alone():
    rule.assert_leaves("nn.Sequential(nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2))(Variable(torch.rand(1, 1, 4, 4)))")
