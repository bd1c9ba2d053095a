import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("cuda-default-type")


def test_rewritten():
    rule.assert_rewrites(
        """
        torch.set_default_tensor_type('torch.cuda.FloatTensor')
        loader = torch.utils.data.DataLoader(range(8), shuffle=True)
        """,
        """
        <CpuOrder>
        <shuffling_on_cpu>
        torch.set_default_tensor_type('torch.cuda.FloatTensor')
        loader = shuffling_on_cpu(torch.utils.data.DataLoader(range(8), shuffle=True))
        """,
    )


@pytest.mark.parametrize("code", ["torch.utils.data.DataLoader(range(8), shuffle=True)", "torch.rand(2).is_cuda"])
def test_left_alone(code):
    rule.assert_leaves(code)
