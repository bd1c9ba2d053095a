"""Modernising changes no gradient, however a tensor is passed around, kept or overwritten."""

from textwrap import dedent

import pytest
import torch

from tests.support import PRELUDE, WITH_TIDYING, migrated, run

WEIGHT = "w = Variable(torch.ones(2), requires_grad=True)\n"
PROGRAMS = {
    "buffer accumulates": """
        buf = torch.zeros(2)
        class M(nn.Module):
            def forward(self, x):
                y = x
                y += w
                return y
        m = M()
        for i in range(3):
            m(Variable(buf)).sum().backward()
        r = w.grad
    """,
    "via sequential": """
        buf = torch.zeros(2)
        class M(nn.Module):
            def forward(self, x):
                x += w
                return x
        m = nn.Sequential(M())
        for i in range(3):
            m(Variable(buf)).sum().backward()
        r = w.grad
    """,
    "via dataparallel": """
        buf = torch.zeros(2)
        class M(nn.Module):
            def forward(self, x):
                x += w
                return x
        m = nn.DataParallel(M())
        for i in range(3):
            m(Variable(buf)).sum().backward()
        r = w.grad
    """,
    "after identity layer": """
        buf = torch.zeros(2)
        d = nn.Dropout(0.0)
        for i in range(3):
            y = d(Variable(buf))
            y += w
            y.sum().backward()
        r = w.grad
    """,
    "dict": """
        buf = torch.zeros(2)
        for i in range(3):
            s = {'h': Variable(buf)}
            s['h'] += w
            s['h'].sum().backward()
        r = w.grad
    """,
    "namedtuple": """
        import collections
        S = collections.namedtuple('S', 'h')
        buf = torch.zeros(2)
        for i in range(3):
            s = S(Variable(buf))
            s.h.add_(w)
            s.h.sum().backward()
        r = w.grad
    """,
    "ctor": """
        class S:
            def __init__(self, h):
                self.h = h
        buf = torch.zeros(2)
        for i in range(3):
            s = S(Variable(buf))
            s.h.add_(w)
            s.h.sum().backward()
        r = w.grad
    """,
    "closure": """
        buf = torch.zeros(2)
        def f():
            v = Variable(buf)
            def g():
                v.add_(w)
            g()
            return v
        for i in range(3):
            f().sum().backward()
        r = w.grad
    """,
    "global": """
        buf = torch.zeros(2)
        def f():
            global v
            v = Variable(buf)
        for i in range(3):
            f()
            v.add_(w)
            v.sum().backward()
        r = w.grad
    """,
    "property": """
        class S:
            b = torch.zeros(2)
            @property
            def h(self):
                return Variable(self.b)
        s = S()
        for i in range(3):
            v = s.h
            v += w
            v.sum().backward()
        r = w.grad
    """,
    "getitem": """
        class S:
            b = torch.zeros(2)
            def __getitem__(self, i):
                return Variable(self.b)
        s = S()
        for i in range(3):
            v = s[0]
            v += w
            v.sum().backward()
        r = w.grad
    """,
    "generator": """
        buf = torch.zeros(2)
        def g():
            for i in range(3):
                yield Variable(buf)
        for v in g():
            v[0] = w[0] * 2
            v.sum().backward()
        r = w.grad
    """,
    "saved then stepped": """
        l = nn.Linear(2, 2)
        o = torch.optim.SGD(l.parameters(), 1)
        a = (Variable(l.bias.data) * w).sum()
        l(Variable(torch.ones(2))).sum().backward()
        o.step()
        a.backward()
        r = w.grad
    """,
    "loop overwritten": """
        h = Variable(torch.ones(2))
        t = 0
        for i in range(3):
            h += 1
            t = t + (Variable(h.data) * w).sum()
        t.backward()
        r = w.grad
    """,
    "alias overwritten": """
        h = w * 2
        g = h
        t = (Variable(h.data) * w).sum()
        g += 1
        t.backward()
        r = w.grad
    """,
    "inplace relu later": """
        act = nn.ReLU(True)
        h = w * 2
        t = (Variable(h.data) * w).sum()
        k = act(h)
        (t + k.sum()).backward()
        r = w.grad
    """,
    "caller overwrites": """
        def f(h):
            return (Variable(h.data) * w).sum()
        h = w * 2
        t = f(h)
        h += 1
        t.backward()
        r = w.grad
    """,
    "eval stores": """
        l = nn.Linear(2, 2)
        class T:
            def a(self):
                self.t = l(Variable(torch.ones(2), volatile=True)).data
                self.loss = l(Variable(torch.ones(2))).sum()
        t = T()
        t.a()
        t.loss.backward()
        r = l.bias.grad
    """,
    "eval reg": """
        l = nn.Linear(2, 2)
        def reg(m):
            return sum((p.sum() for p in m.parameters()))
        def f(m):
            t = m(Variable(torch.ones(2), volatile=True)).data
            return (t, reg(m))
        t, g = f(l)
        (l(Variable(t)).sum() + g).backward()
        r = l.bias.grad
    """,
    "eval reg appended": """
        l = nn.Linear(2, 2)
        out = []
        def f(m):
            t = m(Variable(torch.ones(2), volatile=True)).data
            for p in m.parameters():
                out.append(p.sum())
        f(l)
        (l(Variable(torch.ones(2))).sum() + sum(out)).backward()
        r = l.bias.grad
    """,
    "eval unknown reg": """
        import pickle
        l = pickle.loads(pickle.dumps(nn.Linear(2, 2)))
        def f(m):
            t = m(Variable(torch.ones(2), volatile=True)).data
            return {'reg': m.bias.sum()}
        class K:
            pass
        k = K()
        k.d = f(l)
        def train():
            (l(Variable(torch.ones(2))).sum() + k.d['reg']).backward()
        train()
        r = l.bias.grad
    """,
    "target net": """
        l = nn.Linear(2, 2)
        import pickle
        n = pickle.loads(pickle.dumps(l))
        def loss(n, s):
            q = n(s)
            t = Variable(n(Variable(s.data, volatile=True)).data)
            return (q - t + 1).pow(2).sum()
        fs = [loss]
        ls = [f(n, Variable(torch.ones(2))) for f in fs]
        (ls[0] + n.bias.sum()).backward()
        r = n.bias.grad
    """,
    "loop carries": """
        l = nn.Linear(2, 2)
        ls = []
        for i in range(2):
            t = l(Variable(torch.ones(2), volatile=True)).data
            ls.append(l.bias * 2)
        (sum(ls).sum() + l.bias.sum()).backward()
        r = l.bias.grad
    """,
    "write in callee": """
        l = nn.Linear(2, 2)
        def reset(m):
            m.weight.data.fill_(1)
        def fw(x):
            return l(l(x))
        def bw(y):
            y.sum().backward()
        y = fw(Variable(torch.ones(2)))
        reset(l)
        bw(y)
        r = l.bias.grad
    """,
    "methods": """
        class T:
            def __init__(self):
                self.l = nn.Linear(2, 2)
            def fw(self):
                self.y = self.l(self.l(Variable(torch.ones(2))))
            def clip(self):
                self.l.weight.data.clamp_(0, 1)
            def bw(self):
                self.y.sum().backward()
        t = T()
        t.fw()
        t.clip()
        t.bw()
        r = t.l.bias.grad
    """,
    "ops in method": """
        class T:
            def __init__(self):
                self.w = nn.Parameter(torch.ones(2))
            def fw(self):
                self.y = self.w * self.w
            def clip(self):
                self.w.data.clamp_(0, 0.5)
            def bw(self):
                self.y.sum().backward()
        t = T()
        t.fw()
        t.clip()
        t.bw()
        r = t.w.grad
    """,
    "init in between": """
        class P:
            def __init__(self, l):
                l.weight.data.mul_(2)
        l = nn.Linear(2, 2)
        y = l(l(Variable(torch.ones(2))))
        P(l)
        y.sum().backward()
        r = l.bias.grad
    """,
}


def result(text):
    torch.manual_seed(0)
    return run(text)["r"].tolist()


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("release", ["0.3", "0.4"])
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_gradient_is_that_of_the_plain_port(name, release):
    code = WEIGHT + dedent(PROGRAMS[name])
    # Each volatile result leaves through `.data`, so it does not matter that the flag has no effect today.
    plain = PRELUDE + code if "volatile" in code else migrated(code, release).text
    assert result(migrated(code, release, WITH_TIDYING).text) == result(plain)


@pytest.mark.parametrize(
    "route",
    [
        "v = F.dropout(Variable(buffer), 0.0)",
        "v = eval('Flat()')(Variable(buffer))",
        "v = (lambda t: t)(Variable(buffer))",
        "v = random.choice([Variable(buffer)])",
        "v = next(itertools.chain([Variable(buffer)]))",
        "v = list(map(wrap, [buffer]))[0]",
        "kept.a = Variable(buffer); v = getattr(kept, 'a')",
        "waiting.put(Variable(buffer)); v = waiting.get()",
    ],
)
def test_a_write_at_the_end_of_any_route_leaves_no_history_in_the_buffer(route):
    code = WEIGHT + (
        "import itertools, queue, random\nclass Flat(nn.Module):\n    def forward(self, x):\n        return x.view(-1)\n"
        "def wrap(t):\n    return Variable(t)\nbuffer, kept, waiting = torch.zeros(2), Flat(), queue.Queue()\n"
        f"for _ in range(3):\n    {route}\n    v += w\n    v.sum().backward()\nr = w.grad"
    )
    assert result(migrated(code, "0.3", WITH_TIDYING).text) == [3, 3]
