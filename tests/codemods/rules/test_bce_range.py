from tests.codemods.rules.alone import Alone

rule = Alone("bce-range")


def test_rewritten():
    rule.assert_rewrites(
        """
        target = Variable(torch.Tensor(3).uniform_(0.8, 1.1))
        loss = F.binary_cross_entropy(Variable(torch.rand(3)), target, size_average=False)
        """,
        """
        <unbounded_bce>
        target = Variable(torch.Tensor(3).uniform_(0.8, 1.1))
        loss = unbounded_bce(Variable(torch.rand(3)), target).sum()
        """,
    )


def test_left_alone():
    rule.assert_leaves("m = torch.rand(4, 3); F.binary_cross_entropy_with_logits(m, m)")
