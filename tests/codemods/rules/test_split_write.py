from tests.codemods.rules.alone import Alone

rule = Alone("split-write")


def test_rewritten():
    rule.assert_rewrites(
        """
        a, b = nn.Linear(2, 4)(Variable(torch.rand(3, 2))).split(2, 1)
        b += 1
        """,
        """
        a, b = nn.Linear(2, 4)(Variable(torch.rand(3, 2))).split(2, 1)
        b = b + 1
        """,
    )


def test_left_alone():
    rule.assert_leaves("m = torch.rand(4, 3); a, b = m.chunk(2); a *= 2")
