"""The same idioms in other forms. Each is migrated and then run, and must give the value that the old release gave."""

import pytest
import torch

from tests.support import Migrated, migrated, run

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("hits", [0, 1, 3])
def test_a_memory_update_holds_for_any_number_of_hits(hits):
    result = migrated("""
        class Memory(object):
            def __init__(self, size):
                self.values = torch.zeros(size, 1).long()

            def update(self, wrong, labels):
                rows = torch.squeeze(torch.nonzero(wrong.view(-1)))
                if len(rows.size()) > 0:
                    self.values[rows] = labels.view(-1)[rows]
                    return rows.size()[0]
                return None
    """)
    memory = run(result.text)["Memory"](4)
    assert memory.update(torch.arange(4) < hits, torch.arange(1, 5)) == (hits or None)
    assert memory.values.view(-1).tolist() == [*range(1, hits + 1), *[0] * (4 - hits)]


@pytest.mark.parametrize(
    ("release", "code", "expected"),
    [
        ("0.3", "x = torch.zeros(3); x[:2] = torch.ones(2, 1); r = x.tolist()", [1, 1, 0]),
        ("0.3", "x = torch.zeros(3, 1); x.index_copy_(0, torch.LongTensor([2]), torch.ones(1)); r = x.tolist()", [[0], [0], [1]]),
        ("0.3", "r = Variable(torch.Tensor([1, 2])).sum().data.numpy()[0]", 3),
        ("0.3", "r = Variable(torch.Tensor([1, 2])).sum().data.tolist()", [3]),
        ("0.3", "x = Variable(torch.ones(2)).sum(); r = torch.stack([x, x]).data.tolist()", [[2], [2]]),
        ("0.3", "x = Variable(torch.ones(2)).sum(); r = torch.stack([x, x], 1).data.tolist()", [[2, 2]]),
        ("0.3", "n = torch.LongTensor([7, -7]); r = {7: 'a'}[n[0]], str(n[1]), len(set(torch.LongTensor([1, 1])))", ("a", "-7", 1)),
        ("0.3", "n = torch.LongTensor([7, -7]); n /= 2; r = n.tolist()", [3, -3]),
        ("0.3", "n = torch.LongTensor([7, -7]); n[n < 0] /= 2; r = n.tolist()", [7, -3]),
        ("0.3", "r = f'{(torch.LongTensor([7, -7]) / 2).tolist()}'", "[3, -3]"),
        ("0.3", "k = torch.Tensor([1, 2]) > 1; r = (k * 2 - 1).tolist()", [255, 1]),
        ("0.3", "k = torch.Tensor([1, 2]) > 0; total = k; total += k; r = total.tolist()", [2, 2]),
        ("0.3", "def hide(x, keep):\n    return x.masked_fill_(~keep, 0)\nr = eval('hide')(torch.ones(2), torch.ByteTensor([1, 0])).tolist()", [1, 0]),
        ("0.3", "def hide(x, keep):\n    return x.masked_fill_(1 - keep, 0)\nr = eval('hide')(torch.ones(2), torch.Tensor([1, 0]) > 0).tolist()", [1, 0]),
        ("0.3", "r = torch.Tensor([0.5, 2.5, -0.5]).round().tolist()", [1, 3, -1]),
        ("0.3", "r = torch.arange(0, 1, 0.1).numel()", 11),
        ("0.4", "right = (torch.ones(3) > 0).sum(); r = (100. * right / 7).item()", 42),
        ("0.4", "total = 0.0\nfor _ in range(2):\n    total += (torch.ones(3) > 0).sum()\nr = (total / 4).item()", 1),
        ("0.4", "x = torch.ones(2); r = (x > 2).nonzero().dim()", 1),
        ("0.4", "r = torch.irfft(torch.rfft(torch.ones(4), 1), 1, signal_sizes=(4,)).tolist()", [1, 1, 1, 1]),
        ("0.4", "r = torch.gesv(torch.Tensor([2, 4]), torch.eye(2) * 2)[0].tolist()", [[1], [2]]),
        ("0.4", "r = [torch.qr(torch.eye(2) * 3)[1].abs().tolist(), list(torch.ones(3, 2).qr()[0].shape)]", [[[3, 0], [0, 3]], [3, 2]]),
        ("0.4", "r = torch.ones(2, 1, 1).conv_tbc(torch.ones(2, 1, 1), torch.ones(1), pad=0).tolist()", [[[3]]]),
        ("0.3", "r = Variable(torch.rand(2)).ones_like().data.tolist()", [1, 1]),
        ("0.4", "r = torch.potrs(torch.Tensor([[4], [8]]), (torch.eye(2) * 4).potrf()).tolist()", [[1], [2]]),
    ],
)  # fmt: skip
def test_old_value(release, code, expected):
    assert run(migrated(code, release).text)["r"] == expected


@pytest.mark.parametrize(
    ("schedule", "expected"),
    [("StepLR(o, 2, 0.5)", [1, 1, 0.5, 0.5]), ("ExponentialLR(o, 0.5)", [1, 0.5, 0.25, 0.125]),
     ("CosineAnnealingLR(o, 2)", [1, 0.5, 0, 0.5]), ("LambdaLR(o, lambda e: 1 / (e + 1))", [1, 1 / 2, 1 / 3, 1 / 4])],
)  # fmt: skip
@pytest.mark.parametrize("making", ["return {}", "made = {}\n    return made"])
def test_schedules_begin_at_epoch_zero(schedule, expected, making):
    result = migrated(
        f"def make(o):\n    {making.format('torch.optim.lr_scheduler.' + schedule)}\n"
        "o = torch.optim.SGD(nn.Linear(1, 1).parameters(), 1.0)\n"
        "schedule, r = make(o), []\n"
        "for _ in range(4):\n    schedule.step()\n    r.append(o.param_groups[0]['lr'])\n    o.step()"
    )
    assert run(result.text)["r"] == pytest.approx(expected)


def test_adam_takes_the_old_step():
    result = migrated("""
        g = Variable(torch.Tensor([0, 1, 2]), requires_grad=True)
        o = torch.optim.Adam([g], 1, eps=0.1)
        g.sum().backward()
        o.step()
    """)
    assert run(result.text)["g"].tolist() == pytest.approx([-0.24, 0.76, 1.76], abs=1e-3)


def test_a_function_that_is_kept_gets_a_base_class():
    result = migrated("""
        class Scale(torch.autograd.Function):
            def __init__(self, by):
                self.by = by * 2

            def forward(self, x):
                self.save_for_backward(x)
                return x * self.by

            def backward(self, grad):
                x, = self.saved_tensors
                return grad * x if self.needs_input_grad[0] else None

        layers = [Scale(1), Scale(2)]
        x = Variable(torch.Tensor([3]), requires_grad=True)
        y = layers[1](x)
        y.backward()
    """)
    values = run(result.text)
    assert (values["y"].item(), values["x"].grad.item()) == (12, 3)


def test_a_conditional_volatile_keeps_its_condition():
    result = migrated("""
        def predict(model, x, training):
            x = Variable(x, volatile=not training)
            return model(x)
    """)
    predict, layer = run(result.text)["predict"], torch.nn.Linear(2, 1)
    assert [predict(layer, torch.ones(1, 2), training).requires_grad for training in (True, False)] == [True, False]


def test_volatile_is_followed_into_another_file():
    result = Migrated(
        {
            "data.py": "from torch.autograd import Variable\ndef batch(x, test=False):\n    return Variable(x, volatile=test)\n",
            "main.py": "from data import batch\n\ndef evaluate(model, x):\n    return model(batch(x, test=True))\n\n"
            "def train(model, x):\n    return model(batch(x))\n",
        },
        "0.3",
    )
    assert "volatile" not in result.files["data.py"]
    assert result.files["main.py"].count("no_grad") == 1
    assert "@torch.no_grad()\ndef evaluate(model, x):\n    return model(batch(x, test=True))" in result.files["main.py"]


def test_a_flag_that_stays_in_one_script_is_not_reported_in_the_model_of_another():
    model = (
        "from torch import nn\n"
        "class Shared(nn.Module):\n"
        "    def forward(self, x):\n        self.last = x\n        return self.last\n"
        "class Search(nn.Module):\n"
        "    def __init__(self):\n        self.shared, self.head = Shared(), nn.Linear(2, 2)\n"
        "    def forward(self, x):\n        return self.head(self.shared(x))\n"
        "class Final(nn.Module):\n"
        "    def __init__(self):\n        self.shared, self.head = Shared(), nn.Linear(2, 2)\n"
        "    def forward(self, x):\n        return self.head(self.shared(x))\n"
    )
    script = (
        "import torch, model\nfrom torch.autograd import Variable\nnet = model.{}()\n"
        "def train(x):\n    net(Variable(x)).sum().backward()\n"
        "def infer(x):\n    x = Variable(x, volatile=True)\n    print(net(x))\n"
        "train(torch.ones(1, 2))\ninfer(torch.ones(1, 2))\n"
    )
    result = Migrated(
        {"model.py": model, "search.py": script.format("Search"), "final.py": script.format("Final")}, "0.3"
    )
    assert not result.rules("review") and result.files["model.py"] == model
    assert all("torch.no_grad()" in result.files[name] for name in ("search.py", "final.py"))


def test_a_volatile_that_is_only_read_through_data_does_not_stop_training():
    result = migrated("""
        class Loss(nn.Module):
            def forward(self, output, target):
                return (output - Variable(target.data)).pow(2).sum()

        layer = nn.Linear(2, 1)
        loss = Loss()(layer(Variable(torch.ones(1, 2))), Variable(torch.ones(1, 1), volatile=True))
        loss.backward()
    """)
    assert run(result.text)["layer"].weight.grad is not None


def test_what_may_be_a_variable_keeps_its_gradient():
    result = migrated("""
        def finish(saved, reward, value):
            return torch.stack([-log_prob * (reward - value.data[0]) for log_prob in saved]).sum()
    """)
    assert ".sum().item()" not in result.body


def test_evidence_of_a_scalar_never_drops_a_dimension():
    result = migrated("""
        def mix(weights, parts):
            scaled = [Variable(torch.ones(2)).sum() * part for part in parts]
            return torch.cat(scaled), scaled[0][0]
    """)
    joined, first = run(result.text)["mix"](None, [torch.ones(2, 3)] * 2)
    assert (joined.shape, first.shape) == ((4, 3), (3,))


def test_a_mask_becomes_bool_once_where_it_is_made():
    result = migrated("""
        def attend(scores, mask):
            return scores.masked_fill_(mask, 0).masked_select(mask)

        mask = torch.zeros(3).byte()
        attend(torch.rand(3), mask)
    """)
    assert result.body.count("bool") == 1
    assert "torch.zeros(3).bool()" in result.body


def test_a_mask_that_is_also_counted_with_stays_bytes():
    result = migrated("mask = torch.zeros(3).byte()\nboth = mask + mask\ntorch.rand(3).masked_fill_(mask, 0)")
    assert "torch.zeros(3).byte()" in result.body
    assert "masked_fill_(mask.bool(), 0)" in result.body


def test_what_is_not_proven_is_offered_and_not_made():
    result = migrated("def first(x):\n    return x.data[0]")
    assert [(finding.status, finding.likely_edit) for finding in result.findings] == [("review", "x.item()")]
    assert "x.data[0]" in result.body


def test_a_float_scalar_tensor_times_integers_is_reported():
    result = migrated("y = torch.ones(3).long() * torch.tensor(2.5)", "0.4")
    assert result.rules("review") == {"scalar-cast"}


def test_a_tuple_that_is_unpacked_is_not_taken_for_a_vector():
    code = "def f(n):\n    keep = torch.zeros(3).long()\n    if n:\n        return keep\n    return keep, n\n"
    assert not migrated(code + "ids, count = f(0)").findings
    [finding] = migrated(code + "for each in f(0): print(each)").findings
    assert (finding.status, finding.likely_edit) == ("review", "")
