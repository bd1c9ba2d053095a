from tests.codemods.rules.alone import Alone

rule = Alone("mixed-devices")


def test_rewritten():
    rule.assert_rewrites(
        """
        grid = torch.eye(2)
        grid[:, torch.LongTensor([1]).cuda()] = 0
        """,
        """
        grid = torch.eye(2)
        grid[:, torch.LongTensor([1]).cuda().cpu()] = 0
        """,
    )


def test_left_alone():
    rule.assert_leaves("torch.rand(3).cuda()[torch.LongTensor([1])]")
