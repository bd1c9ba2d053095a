import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("fft")


def test_rewritten():
    rule.assert_rewrites(
        "signal = torch.ifft(torch.rand(4, 2), 1)",
        """
        <ifft_pairs>
        signal = ifft_pairs(torch.rand(4, 2), 1)
        """,
    )


@pytest.mark.parametrize("code", ["np.fft.fft(np.zeros(4))", "torch.fft.fft(torch.rand(4))"])
def test_left_alone(code):
    rule.assert_leaves(code)
