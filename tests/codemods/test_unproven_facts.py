"""An edit that rests on a name, on a run or on nothing about the rank is right for whatever else can arrive."""

import pytest

from tests.codemods.traced import trace_snippets
from tests.support import migrated, run

pytestmark = pytest.mark.filterwarnings("ignore")


@pytest.mark.parametrize("name", ["cost", "losses", "err"])
@pytest.mark.parametrize(("given", "expected"), [("ones(3, 2)", [1, 1]), ("ones(3)", 1), ("ones(3).sum()", 3)])
def test_a_name_proves_no_rank(name, given, expected):
    result = migrated(f"def first({name}):\n    return {name}.data[0]\nr = first(eval('torch.{given}'))")
    found = run(result.text)["r"]
    assert (found.tolist() if isinstance(expected, list) else found) == expected
    assert isinstance(found, float) != isinstance(expected, list)


def test_what_is_differentiated_has_one_element():
    result = migrated("def train(f):\n    out = f()\n    out = out + f()\n    out.backward()\n    return out.data[0]")
    assert result.body.endswith("out.item()")


@pytest.mark.parametrize(
    ("counting", "expected"),
    [
        ("r = len(set(labels))", 3),
        ("r = len(set(sorted(labels)))", 3),
        ("r = len({label for label in labels})", 3),
        ("r = len({label: 0 for label in labels})", 3),
        ("r = len(dict.fromkeys(labels))", 3),
        ("r = len(dict(zip(labels, 'abcde')))", 3),
        ("import collections\nr = collections.Counter(labels)[1]", 3),
        ("r = set()\nfor label in labels:\n    r.add(label)", {0, 1, 2}),
        ("r = set()\nfor i in range(5):\n    r.add(labels[i])", {0, 1, 2}),
        ("r = {}\nfor i, (c, label) in enumerate(zip('abcde', labels)):\n    r[label] = i", {0: 0, 1: 4, 2: 3}),
    ],
)
def test_what_is_hashed_was_a_number(counting, expected):
    result = migrated(f"labels = torch.from_numpy(eval('np.array([0, 1, 1, 2, 1])'))\n{counting}")
    assert run(result.text)["r"] == expected


def test_rows_that_are_not_hashed_stay_tensors():
    result = migrated("rows = torch.from_numpy(eval('np.eye(2)'))\nr = dict(zip('ab', rows))")
    assert run(result.text)["r"]["a"].shape == (2,)


BANK = """
class Bank(nn.Module):
    def __init__(self):
        super().__init__()
        self.slots = torch.ones(3, 2)
        self.wrapped = Variable(self.slots)
        self.weight = nn.Parameter(torch.ones(1, 2))
    def forward(self, x):
        score = (x * self.weight).mm({read}.t()).sum()
        {write}
        return score
    def update(self):
        self.slots[0] = 2
bank = Bank()
bank(Variable(torch.ones(1, 2) * 2)).backward()
r = float(bank.weight.grad.data.sum())
"""


@pytest.mark.parametrize("read", ["self.wrapped", "Variable(self.slots)"])
@pytest.mark.parametrize(
    ("write", "expected"),
    [("self.slots[0] = 2", 16), ("self.slots[0] += 1", 16), ("self.slots *= 2", 24), ("self.slots[0].fill_(2)", 16),
     ("self.slots.mul_(2)", 24), ("self.update()", 16)],
)  # fmt: skip
def test_backward_uses_what_was_written_under_a_variable(read, write, expected):
    assert run(migrated(BANK.format(read=read, write=write)).text)["r"] == expected


def test_a_write_after_backward_is_left_alone():
    code = """
        label, w = torch.ones(2), Variable(torch.ones(2), requires_grad=True)
        (w * Variable(label)).sum().backward()
        label.fill_(0)
        (w * Variable(label)).sum().backward()
    """
    assert ".data" not in migrated(code).body


TABLE = "n = 1\ny = torch.from_numpy(eval('np.arange(12.).reshape(4, 3)[:, :n].squeeze()')).float()\nx = eval('torch.ones(4, n)')\n"
TRACED = [
    "r = float(F.mse_loss(Variable(x), Variable(y)))",
    "r = float(F.mse_loss(Variable(x).abs(), Variable(y).abs()))",
    "x.index_copy_(0, torch.arange(0, 4).long(), y)\nr = float(((x - 1) ** 2).mean())",
    "x[0:4] = y\nr = float(((x - 1) ** 2).mean())",
]


ROWS = [
    ("r = [y[1]][0]", 3, [3, 4, 5]),
    ("r = [row for row in y][1]", 3, [3, 4, 5]),
    ("r = Variable(y)[1].data[0]", 3, 3),
]


@pytest.fixture(scope="module")
def traces(tmp_path_factory):
    snippets = [*TRACED, *(code for code, _, _ in ROWS)]
    traced = trace_snippets([TABLE + each for each in snippets], "0.3", tmp_path_factory.mktemp("traced"))
    return dict(zip(snippets, traced, strict=True))


@pytest.mark.parametrize(("code", "of_vector", "of_matrix"), ROWS)
def test_a_traced_element_may_be_a_row(traces, code, of_vector, of_matrix):
    text = traces[code].migrated().text
    number, row = run(text)["r"], run(text.replace("n = 1", "n = 3"))["r"]
    assert (type(number), number) == (float, of_vector), text
    assert (row.tolist() if isinstance(of_matrix, list) else row) == of_matrix, text


def test_a_traced_shape_is_not_written_into_the_edit(traces):
    for traced in map(traces.get, TRACED):
        text = traced.migrated().text
        assert run(text)["r"] == pytest.approx(23.5), text
        assert run(text.replace("n = 1", "n = 3"))["r"] == pytest.approx(386 / 12), text


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        ("F.mse_loss(*eval('pair'))", "loss-shape"),
        ("F.margin_ranking_loss(eval('a'), eval('b'), eval('c'))", "loss-shape"),
        ("r = [str(x) for x in torch.from_numpy(eval('a'))]", "tensor-number"),
        ("r = str(Variable(eval('a'))[0])", "scalar-subscript"),
        ("torch.stack(eval('a'))", "scalar-cat"),
        ("nn.BatchNorm2d(3)(eval('a'))", "batch-norm-rank"),
    ],
)
def test_what_nothing_settles_is_undecided(code, rule):
    assert rule in {finding.rule for finding in migrated(code).undecided}


def test_a_local_tensor_that_is_filled_before_it_is_wrapped_is_left_alone():
    code = "def ones():\n    y = torch.zeros(2)\n    y.fill_(1)\n    return Variable(y)\ndef both():\n    a = ones()\n    return a + ones()"
    assert ".data" not in migrated(code).body


def test_a_volatile_result_that_is_cut_off_may_go_on_to_train():
    result = migrated("""
        G, D = nn.Linear(2, 2), nn.Linear(2, 1)
        noise = Variable(torch.rand(1, 2), volatile=True)
        fake = Variable(G(noise).data)
        D(fake).sum().backward()
    """)
    assert "with torch.no_grad():\n    fake = " in result.body and not result.rules("review")
    assert run(result.text)["D"].weight.grad is not None
