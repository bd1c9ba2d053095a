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


@pytest.mark.parametrize(
    "use",
    ["same = Same%s\nsame(x)", "class Net:\n    def f(self, x):\n        self.same = Same%s\n        self.same(x)"],
)
def test_an_instance_that_is_kept_and_only_called(use):
    rule.assert_rewrites(
        "class Same(torch.autograd.Function):\n    def forward(self, x):\n        return x\n"
        "    def backward(self, grad):\n        return grad\n" + use % "()",
        "class Same(torch.autograd.Function):\n    @staticmethod\n    def forward(ctx, x):\n        return x\n"
        "    @staticmethod\n    def backward(ctx, grad):\n        return grad\n" + use % ".apply",
    )
