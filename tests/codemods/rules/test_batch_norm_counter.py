import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("batch-norm-counter")


def test_rewritten():
    rule.assert_rewrites(
        """
        net = nn.Sequential(nn.BatchNorm2d(3))
        pairs = list(zip(net.state_dict().values(), [1, 2, 3, 4]))
        """,
        """
        <without_batch_counters>
        net = nn.Sequential(nn.BatchNorm2d(3))
        pairs = list(zip(without_batch_counters(net.state_dict()).values(), [1, 2, 3, 4]))
        """,
    )


@pytest.mark.parametrize(
    "code", ["list(nn.Linear(2, 2).state_dict())", "nn.BatchNorm1d(2); list({'a': torch.rand(2)})"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
