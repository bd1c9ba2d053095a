"""What the trace says of each site. A comment names exactly the differences that its line must rely on."""

import ast
import hashlib
import re
import textwrap

import pytest

from migrate import trace
from migrate.sources.syntax import parse

PRELUDE = """
import random
import numpy as np, torch, torch.nn as nn, torch.nn.functional as F
from torch.autograd import Variable as V
T, L, B = torch.Tensor, torch.LongTensor, torch.ByteTensor
v, m = T([1, 2, 3]), T([[1, 2], [3, 4]])
leaf = lambda: V(T([0, 1, 2]), requires_grad=True)
"""
PROGRAMS = {
    "0.3": """
        m[0], V(v)[0], v.round(), L([4]) * 2, v[B([1, 0, 1])], v.sum(0)
        v[0]  # tensor-number
        for x in v: pass  # tensor-number
        a, b, c = v  # tensor-number
        random.shuffle(v.clone())  # tensor-shuffle
        T([0.5]).round()  # round-halves
        T([1.5]).round()
        L([7]) / 2  # integer-division
        k = v > 1
        k & k, k.float(), v[k], ~k, v.clone().masked_fill_(k, 0), V(k).sum()
        k.byte() + k.byte(), 1 - k.type(B)
        1 - k  # mask-arithmetic
        k + k  # mask-arithmetic
        k[1:].numpy()  # mask-to-numpy
        v.type_as(k)  # mask-as-type
        isinstance(k, B)  # type-test
        ~B([1])  # byte-invert
        v.clone()[B([1, 0, 1])] = 0  # byte-mask
        v.clone()[k] = T([7, 8, 9])  # masked-assignment
        V(torch.ones(300) > 0).sum()  # narrow-sum
        loss = V(v).sum() * 2
        loss + loss, loss * V(v), loss.item(), loss.view(1)[0]
        loss.data[0]  # scalar-subscript
        torch.cat([loss, loss])  # scalar-cat
        loss += V(T([1]))  # scalar-in-place
        V(m)[V(L([1]))[0]]  # element-as-index
        turned = F.relu(nn.Tanh()(V(m).t() * 2))
        turned.contiguous().view(-1), turned.view(2, 2, 1)
        turned.view(-1)  # noncontiguous-view
        nothing = (v > 5).nonzero()
        nothing.numel()
        nothing.dim()  # empty-test
        if nothing: pass  # empty-test
        try:
            nothing[:, 0]  # empty-raises
        except IndexError:
            pass
        net = nn.Linear(3, 1)
        def predict(x):
            return net(x) * 2
        def evaluate():
            quiet = V(v, volatile=True) * 2
            return predict(quiet).data  # volatile
        evaluate()
        x, kept = leaf(), v.clone()
        y = (x * V(kept)).sum()
        kept.add_(1)  # saved-tensor-write
        y.backward()
        kept.add_(1)
        y = F.relu(x * 1)
        y += 1  # saved-tensor-write
        y.sum().backward()
        x.long().float().sum().backward()  # integer-gradient
        (x + 1).clamp(min=0).sum().backward()
        x.clamp(min=0).sum().backward()  # gradient-at-tie
        grow = nn.Upsample(scale_factor=2, mode="bilinear")  # align-corners
        grow(V(m[None, None]))  # align-corners
    """,
    "0.4": """
        v[0], v.sum(), v // 2, F.dropout(v, training=False), torch.arange(3)
        -v // 2  # floor-division
        L([3]) > 2.0
        L([3]) * 0.5  # scalar-cast
        busy, idle = leaf(), leaf()
        sgd = torch.optim.SGD([busy, idle], 0.1, 0.9)
        for _ in range(2):
            sgd.zero_grad()
            (busy + idle).sum().backward()
            sgd.step()
        sgd.zero_grad()  # zero-grad
        busy.sum().backward()
        later = (busy * busy).sum()
        sgd.step()  # step-before-backward
        later.backward()
        later = (busy * busy).sum()
        busy.data.add_(1)
        busy.data = busy.data * 2  # data-swap
        later.backward()
        decaying = torch.optim.SGD([busy], 0.1, weight_decay=0.1)
        decaying.step()
        decaying.zero_grad()
        busy.sum().backward()
        decaying.step()  # weight-decay-grad
        busy.grad
        adam = torch.optim.Adam([busy])
        adam.step(); adam.step()
        adam = torch.optim.Adam([idle], eps=0.1)  # adam-eps
        idle.sum().backward()
        adam.step()  # adam-eps
        schedule = torch.optim.lr_scheduler.StepLR(sgd, 2)
        schedule.step()
        schedule.step()  # scheduler-order
        schedule.step(5)
        first, _ = (leaf() * 1).split(2)
        first.mul_(2)  # split-write
        data, sizes = nn.utils.rnn.pack_padded_sequence(m, [2, 1])  # packed-sequence
        nn.GRU(1, 1)(nn.utils.rnn.pack_padded_sequence(m[:, :, None], [2, 1]))
        np.array([[1], [2]])
        np.array([[1], [2, 3]])  # ragged-array
        np.float  # numpy-alias
    """,
}
SHAPES = """
class Box:
    def __init__(self):
        super().__init__()
        self.__size = 0
        self.__size += 1

def rows(count):
    for size in range(1, count):
        yield torch.zeros(size, 4) + (yield_nothing := 1)

Box()
for row in rows(200):
    row[0, 1:3], other = 2.5, None
    kept = [r.gt(0) for r in row if r is not None]
    text = f"{len(kept):>{2 + 1}}"
    match text:
        case np.pi:
            print(*kept)
torch.cat([V(m, volatile=True).t(), V(m)], dim=0)
"""


def traced(launch, folder, era, body):
    source = PRELUDE.lstrip() + textwrap.dedent(body)
    run = launch(folder, "--from", era, "--trace", "t.json", "main.py", files={"main.py": source})
    assert run.returncode == 0, run.stderr
    file = trace.read(folder / "t.json").files["main.py"]
    assert file.sha256 == hashlib.sha256(source.encode()).hexdigest()
    return source, file.sites


@pytest.mark.parametrize("era", PROGRAMS)
def test_differences_are_precise(launch, tmp_path, era):
    source, sites = traced(launch, tmp_path, era, PROGRAMS[era])
    lines, found = source.splitlines(), {}
    for position, site in sites.items():
        found.setdefault(position.lineno, set()).update(site.differences)
    marked = {number: set(re.findall(r"# ([\w-]+)$", line)) for number, line in enumerate(lines, 1)}
    assert {lines[n - 1]: found.get(n) for n, names in marked.items() if found.get(n, set()) != names} == {}


def test_operands_are_described_and_bounded(launch, tmp_path):
    source, sites = traced(launch, tmp_path, "0.3", SHAPES)
    nodes = {trace.Position.of(n): n for n in ast.walk(parse(source, "main.py")) if isinstance(n, ast.expr | ast.stmt)}
    by_text = {ast.unparse(nodes[position]).splitlines()[0]: site.observations for position, site in sites.items()}
    for position, site in sites.items():
        assert len(site.observations) <= trace.EXACT_OBSERVATIONS
        roles = {role for observation in site.observations for role, _ in observation.operands} - {trace.ASSIGNED}
        assert all(trace.operand_node(nodes[position], role) for role in roles)

    (store,) = by_text["row[0, 1:3]"]
    assert {role: value.kind for role, value in store.operands} == {
        "assigned": "float",
        "value": "tensor",
        "slice.elts.0": "int",
        "slice.elts.1.lower": "int",
        "slice.elts.1.upper": "int",
    }
    assert store.operand("value").shape == (None, 4)
    assert by_text["r.gt(0)"][0].result == trace.Value("tensor", (4,), "uint8", frozenset({"mask"}))
    (joined,) = by_text["torch.cat([V(m, volatile=True).t(), V(m)], dim=0)"]
    assert {element.flags for element in joined.operand("args.0").elements} == {
        frozenset(),
        frozenset({"volatile", "noncontiguous"}),
    }
    assert (joined.result.kind, joined.result.shape) == ("variable", (4, 2))
    assert "print(*kept)" not in by_text
