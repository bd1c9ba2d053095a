from tests.codemods.rules.alone import Alone

rule = Alone("default-adam-eps")


def test_rewritten():
    rule.assert_rewrites(
        """
        from torch import optim
        optimizer = optim.Adam(nn.Linear(2, 1).parameters(), lr=0.1)
        """,
        """
        from torch import optim
        <with_old_eps>
        optimizer = with_old_eps(optim.Adam(nn.Linear(2, 1).parameters(), lr=0.1))
        """,
    )


def test_left_alone():
    rule.assert_leaves("torch.optim.SGD(nn.Linear(2, 1).parameters(), 0.1)")
