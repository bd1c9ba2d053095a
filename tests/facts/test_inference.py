import ast
from textwrap import dedent

import pytest

from migrate.facts import Mark
from migrate.facts.inference import infer
from migrate.release import SPELLINGS
from migrate.sources.source import Source
from tests.support import PRELUDE, ROOT


def fact(code, release="0.3", **other_files):
    """Of the argument of `probe(...)`."""
    main = Source(ROOT / "main.py", PRELUDE + dedent(code))
    others = [Source(ROOT / f"{name.replace('__', '/', 1)}.py", dedent(text)) for name, text in other_files.items()]
    facts = infer([main, *others], ROOT, SPELLINGS[release])
    assert not facts.faults
    [probe] = [call for call in main.all(ast.Call) if getattr(call.func, "id", "") == "probe"]
    return facts.of(probe.args[0])


def described(known):
    return {(value.kind, value.dtype, value.shape) for value in known}


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("torch.zeros(2, 3).t()[0]", ("tensor", "float", (2,))),
        ("torch.zeros(2, 3).view(-1, 2).unsqueeze(1)", ("tensor", "float", (3, 1, 2))),
        ("torch.zeros(2, 3).max(1)[1]", ("tensor", "long", (2,))),
        ("torch.zeros(2, 3) > 0", ("tensor", "mask", (2, 3))),
        ("torch.zeros(2, 3)[:, torch.LongTensor([0, 1, 1, 0])]", ("tensor", "float", (2, 4))),
        ("torch.zeros(2, 3).sum()", ("number", "float", None)),
        ("torch.from_numpy(np.random.randint(0, 5, (4, 2)))", ("tensor", "long", (4, 2))),
        ("nn.Sequential(nn.Linear(3, 5), nn.ReLU())(Variable(torch.zeros(2, 3)))", ("tensor", "float", (2, 5))),
        ("np.zeros(3) / 2", ("array", "float", (3,))),
        ("[1, 2][0]", ("number", "long", None)),
    ],
)
def test_expression(expression, expected):
    assert described(fact(f"probe({expression})")) == {expected}


def test_a_reduction_depends_on_the_release_and_on_the_wrapper():
    assert fact("probe(torch.zeros(3).sum())").one.was_number
    assert fact("probe(Variable(torch.zeros(3)).sum())").one.shape == (1,)
    assert fact("probe(torch.zeros(3).sum())", "0.4").one.shape == ()


def test_aliases_are_resolved():
    assert fact("from torch.nn import functional as fn\nd = fn.dropout\nprobe(d)").name == "torch.nn.functional.dropout"
    assert fact("from torch.autograd.variable import Variable as V\nprobe(V)").name == "torch.autograd.Variable"
    assert fact("def f(torch):\n    probe(torch.cat)").name is None


def test_branches_give_alternatives():
    known = fact("x = torch.zeros(2)\nif flag:\n    x = torch.zeros(2, 3).long()\nprobe(x)")
    assert described(known) == {("tensor", "float", (2,)), ("tensor", "long", (2, 3))}


def test_a_loop_carries_values_round():
    known = fact("x = torch.zeros(2, 2)\nfor _ in range(2):\n    probe(x)\n    x = x.long()")
    assert {value.dtype for value in known} == {"float", "long"}


def test_a_test_of_type_or_rank_narrows():
    code = "def f(x):\n    if isinstance(x, Variable):\n        x = x.data\n    probe(x)\nf(Variable(torch.zeros(2)))\nf(torch.zeros(2))"
    assert fact(code).all(lambda value: value.has(Mark.PLAIN))
    assert (
        fact("def f(x):\n    if x.dim() == 2:\n        probe(x)\nf(torch.zeros(2))\nf(torch.zeros(2, 2))").one.rank == 2
    )


def test_attributes_forward_and_losses_across_files():
    model = """
        import torch.nn as nn
        class Net(nn.Module):
            def __init__(self, classes):
                self.head, self.criterion = nn.Linear(4, classes), nn.CrossEntropyLoss()
            def forward(self, x, y):
                scores = self.head(x)
                return scores, self.criterion(scores, y)
    """
    code = "from lib.model import Net\nscores, loss = Net(7)(Variable(torch.zeros(2, 4)), None)\nprobe({})"
    assert fact(code.format("scores"), lib__model=model, lib____init__="").one.shape == (2, 7)
    assert fact(code.format("loss"), lib__model=model, lib____init__="").one.is_zero_dim


def test_a_list_that_is_filled_later():
    code = """
        class Log:
            def __init__(self):
                self.seen = []
            def read(self):
                probe(self.seen[0])
            def add(self):
                self.seen.append(torch.zeros(2).long())
    """
    assert described(fact(code)) == {("tensor", "long", (2,))}


def test_methods_that_only_tensors_have_tell_what_an_unknown_is():
    assert described(fact("def f(x):\n    probe(x.view(-1).float())")) == {("tensor", "float", (None,))}
    assert fact("def f(x):\n    probe(x.sum())").one.is_unknown


def test_recursion_ends():
    known = fact("def nest(x, n):\n    return x if n == 0 else (nest(x, n - 1),)\nprobe(nest(torch.zeros(2), 5))")
    assert known.any(lambda value: value.is_tensor)


def test_fields_of_a_named_tuple():
    known = fact("""
        from collections import namedtuple
        Step = namedtuple("Step", "state action")
        probe(Step(torch.zeros(2), action=torch.zeros(3).long()).action)
    """)
    assert described(known) == {("tensor", "long", (3,))}


def test_getattr_with_a_constant_name():
    assert described(fact("probe(getattr(torch, 'zeros')(2, 3))")) == {("tensor", "float", (2, 3))}


def test_a_loader_stacks_what_its_dataset_gives():
    known = fact("""
        class Pairs(torch.utils.data.Dataset):
            def __getitem__(self, index):
                return torch.zeros(3), 1

        for inputs, labels in torch.utils.data.DataLoader(Pairs(), batch_size=4):
            probe(labels)
    """)
    assert (known.one.kind, known.one.dtype, len(known.one.shape)) == ("tensor", "long", 1)


def test_a_statement_is_evaluated_again_when_what_it_read_has_grown():
    known = fact("""
        items = [torch.zeros(2)]
        def first(): return items[0]
        probe(first())
        items.append(torch.zeros(2, 3))
    """)
    assert {value.shape for value in known} == {(2,), (2, 3)}


def test_calls_with_other_arguments_do_not_share_a_list_or_a_comprehension():
    known = fact("""
        def wrapped(x):
            box = []
            box.append(x)
            return [x for x in box]
        wrapped(torch.zeros(2, 3))
        probe(wrapped(torch.zeros(5))[0])
    """)
    assert described(known) == {("tensor", "float", (5,))}


def test_what_was_worked_out_for_one_release_or_place_is_not_given_for_another():
    assert [fact("probe(torch.zeros(3)[0])", release).one.kind for release in ("0.3", "0.4")] == ["number", "tensor"]
    known = fact("m = torch.zeros(2) > 0\na = m + m\nprobe(m + m)")
    assert [origin.lineno for origin in known.origins] == [PRELUDE.count("\n") + 3]


@pytest.mark.parametrize(
    "code",
    [
        "def f(tag): probe(x)\nx = torch.LongTensor([1]); f(0)\nx = x.float(); f(1)\nx = x.long()",
        "x = torch.LongTensor([1])\nfor i in range(2):\n    def f(v=x): probe(v)\n    f()\n    x = x.float()",
        "x = torch.LongTensor([1])\nfor i in range(2):\n    class C: v = x\n    probe(C.v)\n    x = x.float()",
    ],
    ids=["global", "default", "class attribute"],
)
def test_what_is_bound_anew_outside_a_statement_is_seen_in_it(code):
    assert {value.dtype for value in fact(code)} == {"long", "float"}


@pytest.mark.parametrize(
    "wrapping",
    [
        "class W:\n    def __init__(self, inner): self.forward = inner\n    def forward(self, x): return x\nm = W(W(None))",
        "m = nn.Sequential(nn.ReLU())\nm.add_module('again', m)\nm.add_module('more', nn.Sequential(m, m))",
    ],
    ids=["instance", "container"],
)
def test_a_module_that_seems_to_hold_itself_is_no_fault(wrapping):
    assert fact(f"{wrapping}\nprobe(m(torch.zeros(2)))")


def test_an_empty_attribute_name_is_no_fault():
    assert fact("from config import *\nfrom torch import *\nprobe(getattr(nn, '')())").one.is_unknown
