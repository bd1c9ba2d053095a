from tests.codemods.rules.alone import Alone

rule = Alone("integer-gradient")


def test_rewritten():
    rule.assert_rewrites(
        """
        w = Variable(torch.rand(3), requires_grad=True)
        steps = w.int().float()
        """,
        """
        w = Variable(torch.rand(3), requires_grad=True)
        steps = w + (w.trunc() - w).detach()
        """,
    )


def test_left_alone():
    rule.assert_leaves("m = torch.rand(4, 3); m.long().float()")
