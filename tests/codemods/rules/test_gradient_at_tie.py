import pytest

from tests.codemods.rules.alone import Alone
from tests.support import migrated, run

rule = Alone("gradient-at-tie")


def test_rewritten():
    rule.assert_rewrites(
        """
        gate = nn.Parameter(torch.zeros(3))
        opened = torch.clamp(gate, min=0)
        """,
        """
        gate = nn.Parameter(torch.zeros(3))
        opened = torch.relu(gate)
        """,
    )


@pytest.mark.parametrize("code", ["m = torch.rand(4, 3); m.clamp(min=0)", "m = torch.rand(4, 3); torch.max(m, m * 2)"])
def test_left_alone(code):
    rule.assert_leaves(code)


# torch 2.13 passes the gradient at a bound of `clamp` and 2.14 stops it. A port must be right on both.
GATE = "gate = nn.Parameter(torch.Tensor([-1, 0, 0.5, 1, 2]))\n"


@pytest.mark.parametrize(
    ("release", "call", "gradient"),
    [
        ("0.3", "gate.clamp(0, 1)", [0, 1, 1, 1, 0]),
        ("0.3", "gate.clamp(min=0)", [0, 0, 1, 1, 1]),
        ("0.4.0", "gate.clamp(min=0)", [0, 0, 1, 1, 1]),
        ("0.4.1", "gate.clamp(min=0)", [0, 1, 1, 1, 1]),
        ("0.4.1", "torch.clamp(gate, max=1)", [1, 1, 1, 1, 0]),
        ("0.4.1", "torch.clamp(gate, max=1, min=0)", [0, 1, 1, 1, 0]),
    ],
)
def test_a_parameter_keeps_its_old_gradient(release, call, gradient):
    result = migrated(f"{GATE}{call}.sum().backward()", release)
    assert run(result.text)["gate"].grad.tolist() == gradient
    assert {finding.status.value for finding in result.findings} == {"fixed"}


def test_without_a_sign_of_a_tie_it_is_only_noted():
    code = f"{GATE}y = gate.exp().clamp(0, 1)"
    result = migrated(code, "0.4")
    assert result.body == code and result.rules("note") == {"gradient-at-tie"}
