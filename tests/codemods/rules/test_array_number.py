import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("array-number")


def test_rewritten():
    rule.assert_rewrites(
        "count = int(np.array([3]))",
        "count = int(np.array([3]).item())",
    )


@pytest.mark.parametrize(
    "code",
    [
        "float(Variable(torch.rand(2)).sum().data.numpy())",
        "'%s' % torch.ones(1).numpy()",
        "bool(torch.ones(1).numpy())",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
