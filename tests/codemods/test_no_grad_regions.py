"""A `no_grad` that is widened to a function or a loop takes no gradient from its other statements."""

from textwrap import dedent

import pytest

from tests.support import PRELUDE, migrated, run

START = "w = Variable(torch.ones(2), requires_grad=True)\nl = nn.Linear(2, 2)\nX = torch.ones(1, 2)\n"
PROGRAMS = {
    "an unknown object keeps state": """
        class M(nn.Module):
            def __init__(self):
                super().__init__()
                self.h0 = nn.Parameter(torch.ones(2))
            def reset(self):
                self.h = self.h0.clone()
        m = eval('M')()
        def ev():
            a = l(Variable(X, volatile=True)).data
            m.reset()
        ev()
        (m.h.sum() + m.h0.sum()).backward()
        r = m.h0.grad
    """,
    "a helper appends": """
        out = []
        def reg(): out.append((w * w).sum())
        def ev():
            a = l(Variable(X, volatile=True)).data
            reg()
        ev()
        (out[0] + w.sum()).backward()
        r = w.grad
    """,
    "a helper sets a global": """
        def reg():
            global h
            h = (w * w).sum()
        for i in range(2):
            a = l(Variable(X, volatile=True)).data
            reg()
        (h + w.sum()).backward()
        r = w.grad
    """,
    "a generator trains": """
        def gen():
            for i in range(2):
                (w * w).sum().backward()
                yield X
        g = gen()
        def ev(batches):
            for x in batches:
                a = l(Variable(x, volatile=True)).data
        ev(g)
        r = w.grad
    """,
    "a callback trains": """
        def cb(i): (w * w).sum().backward()
        def ev(callbacks):
            a = l(Variable(X, volatile=True)).data
            for c in callbacks: c(1)
        ev(eval('[cb]'))
        r = w.grad
    """,
    "a total grows": """
        t = 0
        for i in range(2):
            a = l(Variable(X, volatile=True)).data
            t += w
        (t + w).sum().backward()
        r = w.grad
    """,
    "a total grows in place": """
        t = Variable(torch.zeros(2))
        for i in range(2):
            a = l(Variable(X, volatile=True)).data
            t.add_(w)
        (t + w).sum().backward()
        r = w.grad
    """,
    "a property computes": """
        class M:
            @property
            def reg(self): return w * 2
        m = M()
        for i in range(2):
            a = l(Variable(X, volatile=True)).data
            t = m.reg
        (t + w).sum().backward()
        r = w.grad
    """,
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", PROGRAMS)
def test_the_gradient_stays(name):
    code = START + dedent(PROGRAMS[name])
    # Each volatile result leaves through `.data`, so the old code gives its old gradient today.
    assert run(migrated(code).text)["r"].tolist() == run(PRELUDE + code)["r"].tolist()
