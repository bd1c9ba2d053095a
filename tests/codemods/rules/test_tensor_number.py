import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("tensor-number")


def test_rewritten():
    rule.assert_rewrites(
        """
        import json
        text = json.dumps({'best': torch.rand(3).max()})
        """,
        """
        import json
        text = json.dumps({'best': torch.rand(3).max().item()})
        """,
    )


@pytest.mark.parametrize(
    "code",
    [
        "m = torch.rand(4, 3); row = m[0]",
        "total = Variable(torch.rand(3)).sum()",
        "s = np.zeros(3).sum()",
        "m = torch.rand(4, 3); m / m.sum()",
        "m = torch.rand(4, 3); print('{:.2f}'.format(m.mean()))",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
