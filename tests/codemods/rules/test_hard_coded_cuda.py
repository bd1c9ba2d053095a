from tests.codemods.rules.alone import Alone

rule = Alone("hard-coded-cuda")


def test_rewritten():
    rule.assert_rewrites(
        "batch = torch.rand(2).cuda()",
        """
        device = torch.device("cuda" if torch.cuda.is_available() else "cpu")
        batch = torch.rand(2).to(device)
        """,
    )


def test_left_alone():
    rule.assert_leaves("if torch.cuda.is_available():\n    batch = torch.rand(2).cuda()")
