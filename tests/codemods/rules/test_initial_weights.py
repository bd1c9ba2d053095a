import pytest

from tests.codemods.rules.alone import Alone
from tests.support import migrated, run

rule = Alone("initial-weights")


def test_rewritten():
    rule.assert_rewrites(
        "grow = nn.ConvTranspose2d(8, 4, 3)",
        """
        <with_old_init>
        grow = with_old_init(nn.ConvTranspose2d(8, 4, 3))
        """,
    )


@pytest.mark.parametrize(
    "code",
    [
        "nn.Conv2d(2, 2, 3)",
        "nn.Linear(2, 2)",
        "nn.BatchNorm2d(3, affine=False)",
        "nn.InstanceNorm2d(3)",
        "nn.ConvTranspose2d(8, 8, 3)",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)


OWN = """
def start(layer):
    if isinstance(layer, nn.BatchNorm2d):
        layer.weight.data.fill_(1)
"""


@pytest.mark.parametrize(
    ("layer", "largest"),
    [
        ("nn.BatchNorm1d(4000)", 1),
        ("nn.InstanceNorm2d(4000, affine=True)", 1),
        ("nn.Conv2d(100, 100, 5, groups=100)", 1 / 50),
        ("nn.ConvTranspose2d(100, 4, 5)", 1 / 50),
        ("__import__('functools').partial(lambda n: nn.BatchNorm1d(n))(4000)", 1),
    ],
)
def test_a_layer_starts_from_the_old_distribution(layer, largest):
    sizes = run(migrated(f"r = {layer}.weight.data.abs()").text)["r"]
    assert float(sizes.max()) == pytest.approx(largest, rel=0.02) and float(sizes.mean()) == pytest.approx(
        largest / 2, rel=0.05
    )


def test_a_subclass_is_started_after_its_base():
    result = migrated(
        "class Norm(nn.BatchNorm1d):\n    def __init__(self):\n        super().__init__(9)\nr = Norm().weight"
    )
    assert result.body.count("with_old_init(") == 2 and run(result.text)["r"].max() < 1


def test_a_layer_that_the_project_seems_to_start_itself_is_undecided():
    result = migrated(OWN + "net = nn.Sequential(nn.BatchNorm2d(3), nn.BatchNorm1d(3)).apply(start)")
    assert "(nn.BatchNorm2d(3), with_old_init(nn.BatchNorm1d(3)))" in result.body
    assert [place.rule for place in result.undecided].count("initial-weights") == 1
