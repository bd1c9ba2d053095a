import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("torch-load")


def test_rewritten():
    rule.assert_rewrites(
        """
        torch.save({'mean': np.zeros(2)}, 'a.pth')
        state = torch.load('a.pth')
        """,
        """
        <numpy_globals>
        torch.save({'mean': np.zeros(2)}, 'a.pth')
        with torch.serialization.safe_globals(numpy_globals()):
            state = torch.load('a.pth')
        """,
    )


@pytest.mark.parametrize("code", ["import pickle; pickle.load(file)", "torch.load(file, weights_only=True)"])
def test_left_alone(code):
    rule.assert_leaves(code)
