import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("linalg")


def test_rewritten():
    rule.assert_rewrites(
        "factor = torch.potrf(torch.eye(2))",
        "factor = torch.linalg.cholesky(torch.eye(2), upper=True)",
    )


@pytest.mark.parametrize("code", ["np.linalg.eig(np.eye(2))", "torch.linalg.eig(torch.eye(2))"])
def test_left_alone(code):
    rule.assert_leaves(code)
