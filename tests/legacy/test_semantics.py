"""Old rules that no recording covers. Each check runs as project code; the expectations follow the old source."""

import json

import pytest

PRELUDE = """
import collections, copy, json, math, pickle, sys, traceback
import numpy as np, torch, torch.nn as nn, torch.nn.functional as F
from torch.autograd import Variable as V
from unittest import mock
T, L = torch.Tensor, torch.LongTensor
leaf = lambda *values: V(T(values), requires_grad=True)
failures = {}
for name, code in json.load(sys.stdin).items():
    try:
        exec(code, dict(globals()))
    except Exception:
        failures[name] = traceback.format_exc()
print(json.dumps(failures))
"""
EVERY = ("0.3.1", "0.4.0", "0.4.1")
CHECKS = {
    "relu output may be overwritten": (
        EVERY,
        "x = leaf(-1, 2); y = F.relu(x); y += 5; y.sum().backward(); assert x.grad.tolist() == [0, 1]",
    ),
    "a write to a saved leaf still fails": (
        EVERY,
        "x, w = leaf(1), V(T([2])); y = x * w; w.add_(1)\ntry: y.backward()\nexcept RuntimeError: pass\nelse: 1 / 0",
    ),
    "a resized leaf gets a gradient of its new size": (
        EVERY,
        "x = leaf(1, 2); kept = x * 2; x.data.resize_(3).fill_(1); x.sum().backward(); assert x.grad.numel() == 3",
    ),
    "a subclass of the convolution base": (
        EVERY,
        "c = nn.modules.conv._ConvNd(4, 4, (1,), (1,), (0,), (1,), False, (0,), 2, True); assert c.weight.size(1) == 2",
    ),
    "every optimiser steps, from a counter that is a number": (
        EVERY,
        "for name in 'SGD Adam Adadelta Adagrad Adamax ASGD RMSprop Rprop LBFGS'.split():\n"
        "    x = leaf(1, 2); o = getattr(torch.optim, name)([x], lr=0.1)\n"
        "    def loss(): o.zero_grad(); y = (x * x).sum(); y.backward(); return y\n"
        "    o.step(loss); o.load_state_dict(o.state_dict()); o.step(loss); assert x.data[0] < 1, name",
    ),
    "a schedule of the project's own": (
        EVERY,
        "class Own(torch.optim.lr_scheduler._LRScheduler):\n    def get_lr(self): return [self.last_epoch + 1.]\n"
        "o = torch.optim.SGD([leaf(1)], 9); s = Own(o); s.step(); s.step(); assert o.param_groups[0]['lr'] == 2",
    ),
    "packed sequences pass through a recurrent layer": (
        EVERY,
        "R = nn.utils.rnn; out, _ = nn.LSTM(1, 3)(R.pack_padded_sequence(V(torch.ones(2, 2, 1)), [2, 1]))\n"
        "data, sizes = out; padded, lengths = R.pad_packed_sequence(R.PackedSequence(data * 2, sizes))\n"
        "assert isinstance(out, R.PackedSequence) and padded.size() == (2, 2, 3) and list(lengths) == [2, 1]",
    ),
    "a patch by the project is seen, and undone": (
        EVERY,
        "with mock.patch.object(F, 'dropout', lambda x: 5): assert F.dropout(1) == 5\n"
        "assert F.dropout(V(torch.ones(99))).data.min() == 1",
    ),
    "copies and pickles stay old": (
        EVERY,
        "for same in (copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))):\n"
        "    f, v = same([F.dropout, V(torch.ones(99))]); assert isinstance(v, V) and f(v).data.min() == 1",
    ),
    "modern spellings": (
        EVERY,
        "x = L([7, -7]); assert x[0].item() == 7 and x.div(2, rounding_mode='floor').tolist() == [3, -4]\n"
        "assert x[(x > 0).bool()].tolist() == [7] and torch.where(x > 0, x, -x).tolist() == [7, 7]\n"
        "assert torch.linalg.solve(torch.eye(1), T([2])).tolist() == [2] and torch.fft.rfft(T([1, 1])).numel() == 2\n"
        "with torch.no_grad(): assert not (leaf(1) * 2).requires_grad\n"
        "m = nn.Linear(1, 1); m(V(T([1]))).backward(); m.zero_grad(set_to_none=True); assert m.weight.grad is None",
    ),
    "double backward through a static Function": (
        EVERY,
        "class Square(torch.autograd.Function):\n"
        "    @staticmethod\n    def forward(c, x): c.save_for_backward(x); return x * x\n"
        "    @staticmethod\n    def backward(c, g): return g * 2 * c.saved_variables[0]\n"
        "x = leaf(3); g, = torch.autograd.grad(Square.apply(x), x, create_graph=True); g.backward()\n"
        "assert x.grad.tolist() == [2]",
    ),
    "an in-place Function": (
        EVERY,
        "class Twice(torch.autograd.function.InplaceFunction):\n"
        "    def forward(self, x): self.mark_dirty(x); return x.mul_(2)\n    def backward(self, g): return g * 2\n"
        "x = leaf(3); y = x * 1; Twice(True)(y); y.backward(); assert (y.tolist(), x.grad.tolist()) == ([6], [2])",
    ),
    "names of the time": (
        EVERY,
        "from torch._six import string_classes; import torch.optim.optimizer; torch.optim.optimizer.required\n"
        "assert isinstance([], collections.Iterable) and np.product([2, 3]) == 6 and hasattr(torch, 'gesv')",
    ),
    "eigenvectors of a conjugate pair": (
        EVERY,
        "a = T([[0, -2], [1, 0]]); e, v = torch.eig(a, True)\n"
        "assert (a.mv(v[:, 0]) + e[0, 1] * v[:, 1]).abs().max() < 1e-5",
    ),
    "hooks get Variables": (
        ("0.3.1",),
        "seen, m = [], nn.Tanh(); m.register_forward_hook(lambda m, i, o: seen.append(o.sum().data[0]))\n"
        "m(V(T([0]), volatile=True)); x = leaf(1); x.register_hook(lambda g: seen.append(g.norm().data[0]))\n"
        "x.backward(); assert seen == [0, 1]",
    ),
    "volatile spreads through assignment, and can be cleared": (
        ("0.3.1",),
        "y = V(torch.zeros(2)); y[:1] = V(T([1]), volatile=True); assert y.volatile\n"
        "y.volatile = False; assert (y * leaf(1)).requires_grad",
    ),
    "forward called directly": (
        ("0.3.1",),
        "y = nn.Linear(1, 1).forward(V(T([1]), volatile=True)); assert y.volatile and not y.requires_grad",
    ),
    "arange could include its end": (
        ("0.3.1",),
        "assert [len(torch.arange(0, 1, step)) for step in (0.1, 0.25, 0.3)] == [11, 4, 4]",
    ),
    "a Function may use autograd inside": (
        ("0.3.1",),
        "class Inner(torch.autograd.Function):\n"
        "    def forward(self, x): self.x = V(x, requires_grad=True); self.y = self.x * 3; return self.y.data\n"
        "    def backward(self, g): self.y.backward(g); return self.x.grad.data\n"
        "x = leaf(1); Inner()(x).backward(); assert x.grad.tolist() == [3]",
    ),
    "a missing dimension is a RuntimeError": (EVERY, "try: T([1]).size(1)\nexcept RuntimeError: pass\nelse: 1 / 0"),
    "out= of a removed function": (EVERY, "out = T(); torch.potrf(T([[4]]), out=out); assert out.tolist() == [[2]]"),
    "where as a method of bytes": (
        ("0.4.0", "0.4.1"),
        "B = torch.ByteTensor; assert B([5, 6]).where(B([1, 0]), B([8, 9])).tolist() == [5, 9]",
    ),
    "the version": (("0.4.0",), "assert torch.__version__ == '0.4.0'"),
    "a sparse tensor left the graph": (
        ("0.4.1",),
        "assert not torch.sparse_coo_tensor(L([[0]]), leaf(1), (1,)).requires_grad",
    ),
    "a module dict was sorted": (
        ("0.4.1",),
        "assert list(nn.ModuleDict({'b': nn.ReLU(), 'a': nn.ReLU()})) == ['a', 'b']",
    ),
    "spectral norm evaluated with its last weight": (
        ("0.4.1",),
        "m, x = nn.utils.spectral_norm(nn.Linear(2, 2, False)), T([[1, 2]]); y = m(x); y.sum().backward()\n"
        "torch.optim.SGD(m.parameters(), 1).step(); assert m.eval()(x).tolist() == y.tolist()",
    ),
    "idle dropout gave no Parameter": (EVERY, "assert not isinstance(F.dropout(nn.Parameter(T([1]))), nn.Parameter)"),
    "an empty slice raises": (("0.3.1",), "try: T([1])[1:]\nexcept ValueError: pass\nelse: 1 / 0"),
    "arange was float": (("0.3.1", "0.4.0"), "assert torch.arange(0, 3).type() == 'torch.FloatTensor'"),
    "softmin was right": (("0.3.1", "0.4.0"), "assert F.softmin(V(T([1, 1])), 0).tolist() == [0.5, 0.5]"),
    "no batch counter": (("0.3.1", "0.4.0"), "assert len(nn.BatchNorm1d(1).state_dict()) == 4"),
    "clamp passed no gradient at either bound": (
        ("0.4.0",),
        "x = leaf(0, 1, 2); x.clamp(0, 2).sum().backward(); assert x.grad.tolist() == [0, 1, 0]",
    ),
    "clamp passed the gradient at either bound": (
        ("0.3.1", "0.4.1"),
        "x = leaf(-1, 0, 2, 3); x.clamp(0, 2).sum().backward(); assert x.grad.tolist() == [0, 1, 1, 0]",
    ),
    "clamp passed it at one bound, and in place": (
        ("0.4.1",),
        "x = leaf(0, 1); (x.clamp(min=0) + x.clamp_max(1) + (x * 1).clamp_(0, 1)).sum().backward()\n"
        "assert x.grad.tolist() == [3, 3]",
    ),
    "margin losses learnt exactly at the margin": (
        ("0.3.1", "0.4.1"),
        "x, y = leaf(0, 1), V(T([1, -1]))\n"
        "(F.margin_ranking_loss(x, V(T([0, 0])), y) + F.hinge_embedding_loss(x * 1, y) * 4).backward()\n"
        "assert x.grad.tolist() == [1.5, -1.5]",
    ),
    "the name of the mean": (
        ("0.4.1",),
        "class Own(nn.modules.loss._Loss):\n    def forward(self): return self.reduction\n"
        "assert Own()() == 'elementwise_mean'",
    ),
}


@pytest.mark.parametrize("release", EVERY)
def test_checks(launch, tmp_path, release):
    checks = {name: code for name, (releases, code) in CHECKS.items() if release in releases}
    run = launch(tmp_path, "--from", release, "main.py", files={"main.py": PRELUDE}, stdin=json.dumps(checks))
    assert run.returncode == 0, run.stderr
    failures = json.loads(run.stdout)
    assert not failures, "\n".join(f"{name}\n{text}" for name, text in failures.items())
