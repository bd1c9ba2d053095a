from tests.codemods.rules.alone import Alone

rule = Alone("empty-cat")


def test_rewritten():
    rule.assert_rewrites(
        """
        hits = (torch.rand(3) > 2).nonzero()
        joined = torch.cat((torch.LongTensor([[7, 8]]), hits), 0)
        """,
        """
        <without_empty>
        hits = (torch.rand(3) > 2).nonzero()
        joined = torch.cat(without_empty((torch.LongTensor([[7, 8]]), hits)), 0)
        """,
    )


def test_left_alone():
    rule.assert_leaves("torch.cat([(torch.rand(3) > 2).nonzero(), torch.LongTensor([[7]])])")
