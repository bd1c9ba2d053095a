import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("mask-to-numpy")


def test_rewritten():
    rule.assert_rewrites(
        """
        hits = (torch.rand(3) > 0.5).numpy()
        names = np.array(['no', 'yes'])[hits]
        """,
        """
        hits = (torch.rand(3) > 0.5).byte().numpy()
        names = np.array(['no', 'yes'])[hits]
        """,
    )


@pytest.mark.parametrize(
    "code", ["m = torch.rand(4, 3); m.numpy()", "m = torch.rand(4, 3); (m > 0).numpy().astype(int)"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
