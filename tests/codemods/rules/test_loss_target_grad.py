import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("loss-target-grad")


def test_rewritten():
    rule.assert_rewrites(
        """
        target = nn.Parameter(torch.rand(3))
        loss = F.l1_loss(torch.rand(3), target)
        """,
        """
        target = nn.Parameter(torch.rand(3))
        loss = F.l1_loss(torch.rand(3), target, reduction="sum" if target.requires_grad else "mean")
        """,
    )


@pytest.mark.parametrize(
    "code",
    [
        "F.mse_loss(torch.rand(3, requires_grad=True), torch.rand(3))",
        "w = torch.rand(3, requires_grad=True); F.mse_loss(w, w.detach())",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
