import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("base-class")


def test_rewritten():
    rule.assert_rewrites(
        """
        class Even(torch.utils.data.Sampler):
            def __init__(self, data):
                super(Even, self).__init__(data)
        """,
        """
        class Even(torch.utils.data.Sampler):
            def __init__(self, data):
                super(Even, self).__init__()
        """,
    )


@pytest.mark.parametrize(
    "code", ["torch.utils.data.sampler.RandomSampler([1])", "isinstance(x, nn.modules.batchnorm._BatchNorm)"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
