import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("legacy-function")


def test_rewritten():
    rule.assert_rewrites(
        """
        class Twice(torch.autograd.Function):
            def forward(self, x):
                return x * 2
            def backward(self, grad):
                return grad * 2
        y = Twice()(Variable(torch.rand(2)))
        """,
        """
        class Twice(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                return x * 2
            @staticmethod
            def backward(ctx, grad):
                return grad * 2
        y = Twice.apply(Variable(torch.rand(2)))
        """,
    )


@pytest.mark.parametrize(
    "code",
    [
        "class Twice(torch.autograd.Function):\n    @staticmethod\n    def forward(ctx, x):\n        return x * 2",
        "class Net(nn.Module):\n    def forward(self, x):\n        return x",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
