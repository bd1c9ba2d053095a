from tests.codemods.rules.alone import Alone

rule = Alone("loss-weight-grad")


def test_rewritten():
    rule.assert_rewrites(
        """
        x = nn.Linear(2, 2)(Variable(torch.rand(3, 2)))
        loss = F.binary_cross_entropy_with_logits(x, Variable(torch.ones(3, 2)), weight=x.abs())
        """,
        """
        <weighted_bce_with_logits>
        x = nn.Linear(2, 2)(Variable(torch.rand(3, 2)))
        loss = weighted_bce_with_logits(x, Variable(torch.ones(3, 2)), weight=x.abs())
        """,
    )


def test_left_alone():
    rule.assert_leaves(
        "F.binary_cross_entropy_with_logits(Variable(torch.rand(2), requires_grad=True), y, torch.rand(2))"
    )
