"""A rule asks what was built or called. Expected values follow from the formulas of the old releases."""

import pytest

from tests.support import migrated, run

pytestmark = pytest.mark.filterwarnings("ignore")


def result_of(code, release="0.3"):
    result = migrated(code, release)
    assert not result.rules("review"), result.findings
    return run(result.text)["r"]


WRAPPER = """
class Wrapper:
    def __init__(self, inner):
        self.inner = inner
    def zero_grad(self):
        self.inner.zero_grad()
net = nn.Linear(1, 1)
net(Variable(torch.ones(1, 1))).sum().backward()
sgd = torch.optim.SGD(net.parameters(), 1)
"""


@pytest.mark.parametrize(
    "clearing",
    [
        "eval('Wrapper')(sgd).zero_grad()",
        "eval('sgd').zero_grad()",
        "Wrapper(eval('Wrapper(sgd)')).zero_grad()",
        "(sgd if eval('1') else Wrapper(sgd)).zero_grad()",
        "(sgd if eval('0') else Wrapper(sgd)).zero_grad()",
        "nn.Module.zero_grad(net)",
        "class Own(torch.optim.SGD):\n    def zero_grad(self):\n        super().zero_grad()\n"
        "eval('Own')(net.parameters(), 1).zero_grad()",
    ],
)
def test_zero_grad_leaves_zeros_whoever_has_it(clearing):
    assert result_of(f"{WRAPPER}{clearing}\nr = net.weight.grad.tolist()", "0.4") == [[0]]


def test_another_train_keeps_its_count():
    code = "class Trainer:\n    def train(self, epochs):\n        return epochs\nr = eval('Trainer()').train(30)"
    assert result_of(code) == 30


@pytest.mark.parametrize(
    "building",
    [
        "o = {'a': torch.optim.Adam, 'r': torch.optim.RMSprop}[eval('\"a\"')]([g], 1, eps=0.1)",
        "o = getattr(torch.optim, eval('\"Adam\"'))([g], 1, eps=0.1)",
        "o = torch.optim.__dict__[eval('\"Adam\"')]([g], 1, eps=0.1)",
        "settings = {'lr': 1, 'eps': 0.1}\no = torch.optim.Adam([g], **settings)",
        "o = torch.optim.Adam([g], **eval('dict(lr=1, e' + 'ps=0.1)'))",
        "o = torch.optim.Adam([{'params': [g], 'eps': 0.1}], 1)",
        "import functools\no = functools.partial(torch.optim.Adam, eps=0.1)([g], 1)",
        "class Own(torch.optim.Adam):\n    pass\no = Own([g], 1, eps=0.1)",
        "class Own(torch.optim.Adam):\n    def __init__(self, p):\n        super().__init__(p, 1, eps=0.1)\no = Own([g])",
        "class Own(torch.optim.Adam):\n    def __init__(self, p):\n"
        "        torch.optim.Adam.__init__(self, p, 1, (0.9, 0.999), 0.1)\no = Own([g])",
    ],
)
def test_adam_keeps_its_eps(building):
    code = f"g = Variable(torch.zeros(1), requires_grad=True)\n{building}\ng.sum().backward()\no.step()\nr = g.tolist()"
    assert result_of(code) == pytest.approx([-1 / (1 + 0.1 / 0.001**0.5)])


def test_another_optimiser_from_the_table_is_unchanged():
    code = """
        g = Variable(torch.zeros(1), requires_grad=True)
        o = {'a': torch.optim.Adam, 'r': torch.optim.RMSprop}[eval('"r"')]([g], 1, eps=0.1)
        g.sum().backward()
        o.step()
        r = g.tolist()
    """
    assert result_of(code) == pytest.approx([-5])


def test_an_adam_with_its_own_formula_is_left_alone():
    code = """
        class Own(torch.optim.Adam):
            def __init__(self, p):
                super().__init__(p, eps=0.1)
            def step(self):
                return self.param_groups[0]['eps']
        r = Own(nn.Linear(1, 1).parameters()).step()
    """
    assert result_of(code) == 0.1


@pytest.mark.parametrize(
    "building",
    [
        "class Up(nn.Upsample):\n    pass\nup = Up(scale_factor=2, mode='bilinear')",
        "class Up(nn.Upsample):\n    def __init__(self, mode):\n        super().__init__(None, 2, mode)\nup = Up('bilinear')",
        "import functools\nup = functools.partial(F.upsample, scale_factor=2, mode='bilinear')",
        "kind = nn.Upsample if eval('1') else None\nup = kind(scale_factor=2, mode='bilinear')",
    ],
)
def test_upsampling_keeps_its_corners(building):
    code = f"{building}\nr = up(Variable(torch.Tensor([[[[0, 3]]]]))).data[0, 0, 0].tolist()"
    assert result_of(code) == pytest.approx([0, 1, 2, 3])


@pytest.mark.parametrize(
    "function", ["F.dropout", "F.dropout if eval('1') else F.dropout2d", "partial(F.dropout, p=0.9)"]
)
def test_dropout_in_an_attribute_stays_off(function):
    code = f"""
        from functools import partial
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.drop = {function}
            def forward(self, x):
                return self.drop(x)
        r = Net()(Variable(torch.ones(50))).data.tolist()
    """
    assert result_of(code) == [1] * 50


def test_an_argument_is_only_offered_where_something_else_can_be_called():
    result = migrated("y = (F.dropout if eval('1') else F.relu)(Variable(torch.ones(2)))")
    assert result.rules("review") == {"dropout-default"}
    assert "training" not in result.body


SGD = "from torch.optim import lr_scheduler as L\no, r = torch.optim.SGD(nn.Linear(1, 1).parameters(), 1.0), []\n"
STEP_FIRST = "for _ in range(3):\n    s.step()\n    r.append(o.param_groups[0]['lr'])"
STEP_LAST = "for _ in range(3):\n    r.append(o.param_groups[0]['lr'])\n    s.step()"
DECAYED = "state = o.state_dict()\nstate['param_groups'][0].update(eval('dict(lr=0.01)'))\n"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        (f"s = L.StepLR(o, 2)\ns.last_epoch = 3\n{STEP_FIRST}", [0.01, 0.01, 0.001]),
        (f"s = L.StepLR(o, 2)\n{DECAYED}o.load_state_dict(state)\n{STEP_FIRST}", [1, 1, 0.1]),
        (f"o.param_groups[0]['initial_lr'] = 1\ns = L.StepLR(o, 2, 0.1, 3)\n{STEP_LAST}", [0.01, 0.01, 0.01]),
        (f"s = L.StepLR(o, 2)\ns.step(4)\n{STEP_FIRST}", [0.01, 0.001, 0.001]),
        (f"s = L.StepLR(o, 1)\n{STEP_LAST}\ns = L.StepLR(o, 1)\n{STEP_LAST}", [1, 1, 0.1] * 2),
        ("for _ in range(2):\n    s = L.MultiStepLR(o, [1])\n    for _ in range(2):\n        s.step()\n"
         "        r.append(o.param_groups[0]['lr'])", [1, 0.1] * 2),
        (f"def cycle(o):\n    return L.StepLR(o, 1)\ns = cycle(o)\n{STEP_FIRST}\ns = cycle(o)\n{STEP_FIRST}",
         [1, 0.1, 0.01] * 2),
        (f"s = L.MultiStepLR(o, [0.5 * 3])\n{STEP_FIRST}", [1, 1, 0.1]),
        (f"s = L.MultiStepLR(o, [0, 2])\n{STEP_FIRST}", [0.1, 0.1, 0.01]),
        (f"s = getattr(L, eval('\"ExponentialLR\"'))(o, 0.5)\n{STEP_FIRST}", [1, 0.5, 0.25]),
        (f"s = [L.ExponentialLR, L.ReduceLROnPlateau][eval('0')](o, 0.5)\n{STEP_FIRST}", [1, 0.5, 0.25]),
        (f"class Own(L.ExponentialLR):\n    pass\ns = Own(o, 0.5)\n{STEP_FIRST}", [1, 0.5, 0.25]),
        ("s = getattr(L, eval('\"ReduceLROnPlateau\"'))(o)\nif eval('0'):\n    s.step()\ns.step(1.0)\nr = [s.best]", [1]),
    ],
)  # fmt: skip
def test_the_rate_follows_from_the_epoch_alone(code, expected):
    assert result_of(SGD + code) == pytest.approx(expected)


def test_a_plain_schedule_keeps_its_plain_step():
    code = f"{SGD}if eval('1'):\n    s = L.StepLR(o, 2)\nelse:\n    s = L.MultiStepLR(o, [2, 4])\n{STEP_FIRST}"
    assert "s.step()" in migrated(code).body
    assert result_of(code) == pytest.approx([1, 1, 0.1])


@pytest.mark.parametrize(
    "choosing",
    [
        "c = nn.CrossEntropyLoss() if eval('0') else nn.MSELoss()",
        "c = F.mse_loss if eval('1') else F.cross_entropy",
        "c = {'a': nn.L1Loss, 'b': nn.NLLLoss}[eval('\"a\"')]()",
        "c = getattr(nn, eval('\"MSELoss\"'))()",
        "class Own(nn.MSELoss):\n    pass\nc = Own()",
    ],
)
def test_a_chosen_loss_pairs_its_elements(choosing):
    code = f"{choosing}\nx = Variable(torch.Tensor([1, 2, 3]))\nr = float(c(x.view(3, 1), x))"
    assert result_of(code) == 0


@pytest.mark.parametrize(
    ("other", "arguments", "expected"),
    [
        ("nn.NLLLoss()", "Variable(torch.ones(3, 2)), Variable(torch.zeros(3).long())", -1),
        ("(lambda a, b: (a * b).sum())", "Variable(torch.ones(3, 1)), Variable(torch.ones(3))", 9),
    ],
)
def test_the_other_loss_gets_its_own_shapes(other, arguments, expected):
    assert result_of(f"c = nn.MSELoss() if eval('0') else {other}\nr = float(c({arguments}))") == expected


def test_a_second_shift_is_not_offered():
    assert not migrated(f"{SGD}s = L.StepLR(o, 2)\ns.last_epoch -= 1\n{STEP_FIRST}").findings
