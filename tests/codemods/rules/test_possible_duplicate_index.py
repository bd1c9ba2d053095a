from tests.codemods.rules.alone import Alone

rule = Alone("possible-duplicate-index")


def test_rewritten():
    rule.assert_rewrites(
        """
        best = torch.rand(4, 3).min(1)[1]
        owner = torch.zeros(3)
        owner[best] = torch.rand(4)
        """,
        """
        <assign_last_wins>
        best = torch.rand(4, 3).min(1)[1]
        owner = torch.zeros(3)
        assign_last_wins(owner, (best,), torch.rand(4))
        """,
    )


def test_left_alone():
    rule.assert_leaves("m = torch.rand(4, 3); m[m > 0] = m[m > 0] * 2")
