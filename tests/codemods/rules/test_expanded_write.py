import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("expanded-write")


def test_rewritten():
    rule.assert_rewrites(
        "nn.Module().register_buffer('rows', torch.zeros(3).expand(2, 3))",
        "nn.Module().register_buffer('rows', torch.zeros(3).expand(2, 3).clone())",
    )


@pytest.mark.parametrize(
    "code",
    [
        "nn.Module().register_buffer('b', torch.eye(3).repeat(2, 1, 1))",
        "torch.eye(3).expand(2, 3, 3).contiguous().add_(1)",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
