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
    "mode is chosen by a flag": """
        l = nn.Linear(2, 2)
        for phase in ['train', 'val']:
            with torch.set_grad_enabled(phase == 'train'):
                l.weight.data.clamp_(0, 1)
        r = l.weight
    """,
    "mode is turned on again": """
        l = nn.Linear(2, 2)
        with torch.no_grad():
            with torch.enable_grad():
                l.weight.data.clamp_(0, 1)
        r = l.weight
    """,
    "defined under no_grad": """
        l = nn.Linear(2, 2)
        with torch.no_grad():
            def clip():
                l.weight.data.clamp_(0, 1)
        clip()
        r = l.weight
    """,
    "attribute is a view": """
        class M(nn.Module):
            def __init__(self):
                super().__init__()
                self.p = nn.Parameter(torch.ones(4))
                self.a, self.b = self.p.chunk(2)
                self.a.data.fill_(3)
        m = M()
        (m.a * m.b).sum().backward()
        r = m.p.grad
    """,
    "attribute is a result": """
        class M(nn.Module):
            def __init__(self):
                super().__init__()
                self.p = nn.Parameter(torch.ones(4))
                self.s = self.p.exp()
                self.s.data.mul_(3)
        m = M()
        m.s.sum().backward()
        r = m.p.grad
    """,
    "batch has two names": """
        from torch.utils.data import DataLoader, TensorDataset
        for x, y in DataLoader(TensorDataset(torch.ones(2,2), torch.ones(2)), batch_size=2):
            a = x
            v = Variable(x)
            v.requires_grad = True
            (v * a).sum().backward()
        r = v.grad
    """,
    "batch is wrapped twice": """
        from torch.utils.data import DataLoader, TensorDataset
        for x, y in DataLoader(TensorDataset(torch.ones(2,2), torch.ones(2)), batch_size=2):
            a = Variable(x)
            v = Variable(x)
            v.requires_grad = True
            (v * a).sum().backward()
        r = v.grad
    """,
    "batch is wrapped twice and written": """
        from torch.utils.data import DataLoader, TensorDataset
        for x, y in DataLoader(TensorDataset(torch.ones(2,2), torch.ones(2)), batch_size=2):
            a = Variable(x)
            v = Variable(x)
            v += w
            (a * w).sum().backward()
        r = w.grad
    """,
    "batch is wrapped in a comprehension": """
        from torch.utils.data import DataLoader, TensorDataset
        for x, y in DataLoader(TensorDataset(torch.ones(2,2), torch.ones(2)), batch_size=2):
            vs = [Variable(x) for _ in range(2)]
            for v in vs: v.requires_grad = True
            (vs[0] * 2 + vs[1]).sum().backward()
        r = vs[0].grad
    """,
    "gradient in a graph is cleared": """
        v = Variable(torch.ones(2), requires_grad=True)
        w.sum().backward()
        loss = (Variable(w.grad.data) * v).sum()
        w.grad.data.zero_()
        loss.backward()
        r = v.grad
    """,
    "gradient in a graph accumulates": """
        v = Variable(torch.ones(2), requires_grad=True)
        w.sum().backward()
        loss = (Variable(w.grad.data) * v).sum() + w.sum()
        loss.backward()
        r = v.grad
    """,
    "written value's function records": """
        a = nn.Linear(2,2)
        keep = []
        def f():
            keep.append(w * 2)
            return torch.ones(2)
        a.bias.data.copy_(f())
        keep[0].sum().backward()
        r = w.grad
    """,
    "written value's function trains": """
        a = nn.Linear(2,2)
        def g():
            (w * 2).sum().backward()
            return w.grad.data
        a.bias.data.copy_(g())
        r = a.bias
    """,
}
# Variable() refused a Variable in 0.3.
ONLY_IN_0_4 = {
    "dataset of results": """
        from torch.utils.data import TensorDataset, DataLoader
        v = Variable(torch.ones(2), requires_grad=True)
        loader = DataLoader(TensorDataset((w * 2).view(2, 1), torch.ones(2)), batch_size=2)
        w.sum().backward()
        for x, y in loader:
            x = Variable(x)
            (x * v).sum().backward()
        r = w.grad
    """,
    "dataset computes": """
        from torch.utils.data import Dataset, DataLoader
        class D(Dataset):
            def __len__(self): return 2
            def __getitem__(self, i): return w * 2, 1
        v = Variable(torch.ones(2), requires_grad=True)
        w.sum().backward()
        for x, y in DataLoader(D(), batch_size=2):
            (Variable(x) * v).sum().backward()
        r = w.grad
    """,
    "list of results": """
        from torch.utils.data import DataLoader
        v = Variable(torch.ones(2), requires_grad=True)
        w.sum().backward()
        for x, y in DataLoader([(w * 2, 1)], batch_size=2):
            (Variable(x) * v).sum().backward()
        r = w.grad
    """,
    "collation computes": """
        from torch.utils.data import DataLoader
        v = Variable(torch.ones(2), requires_grad=True)
        w.sum().backward()
        def collate(items):
            return w * items[0], 1
        for x, y in DataLoader([2], collate_fn=collate):
            (Variable(x) * v).sum().backward()
        r = w.grad
    """,
    "source learns later": """
        a = torch.ones(2)
        v = Variable(a)
        b = a
        b.requires_grad_()
        (v * b).sum().backward()
        r = b.grad
    """,
    "source is written later": """
        a = torch.ones(2)
        def f(t):
            t += w
        v = Variable(a)
        f(a)
        (v * w).sum().backward()
        r = w.grad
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


@pytest.mark.parametrize("name", ONLY_IN_0_4)
def test_a_wrapper_that_cut_a_history_still_does(name):
    code = WEIGHT + dedent(ONLY_IN_0_4[name])
    assert result(migrated(code, "0.4", WITH_TIDYING).text) == result(PRELUDE + code)


@pytest.mark.parametrize(
    "use",
    ["Variable(w.grad.data.cpu(), requires_grad=True)", "w.grad.data.clamp_(-w.sum(), w.sum())"],
)
def test_a_gradient_gains_no_graph(use):
    code = f"{WEIGHT}w.sum().backward()\n{use}"
    assert not run(migrated(code, "0.4", WITH_TIDYING).text)["w"].grad.requires_grad


def test_the_data_of_an_integer_parameter_is_not_registered():
    code = "m = nn.Module()\np = nn.Parameter(torch.ones(2).long(), requires_grad=False)\nm.kept = p.data"
    assert not list(run(migrated(code, "0.4", WITH_TIDYING).text)["m"].parameters())


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("step", ["s.step()", "s.step(e)"])
@pytest.mark.parametrize(
    ("alias", "group"),
    [("kept = {'o': o}", "kept['o'].param_groups[0]"), ("kept = o.param_groups[0]", "kept"), ("kept = list([o])", "kept[0].param_groups[0]")],
)  # fmt: skip
def test_the_last_rate_stays_where_the_optimiser_has_another_name(step, alias, group):
    code = WEIGHT + (
        f"o = torch.optim.SGD([w], 1)\n{alias}\ns = torch.optim.lr_scheduler.StepLR(o, 2)\n"
        f"for e in range(4):\n    {step}\n    o.step()\nrate = {group}['lr']"
    )
    assert run(migrated(code, "0.4", WITH_TIDYING).text)["rate"] == pytest.approx(0.1)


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
