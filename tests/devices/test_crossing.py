"""What works only on the CPU today: the old code under `run`, and its port on plain torch, both on the simulated GPU."""

import json
import os
import subprocess
import sys
from typing import NamedTuple

import pytest

from tests.codemods.traced import run_traced
from tests.support import DEFAULT_RULES, PRELUDE, REPOSITORY, Migrated

RULES = [rule for rule in DEFAULT_RULES if rule.name != "hard-coded-cuda"]
HEAD = "x, i = torch.Tensor([3, 5]), torch.LongTensor([1, 0])\ng, j = x.cuda(), i.cuda()\n"
CUDA_DEFAULT = "import torch.utils.data as data\ntorch.set_default_tensor_type('torch.cuda.FloatTensor')\n"
RNN = "rnn = nn.GRU(1, 1, 2, dropout=0.9).cuda()\nv = Variable(g.view(2, 1, 1), requires_grad=True)\n"


class Case(NamedTuple):
    code: str
    r: object
    edit: str
    era: str = "0.4"
    needs_run: bool = False


CASES = [
    Case("r = np.array(g).tolist()", [3, 5], "np.array(g.cpu())"),
    Case("all_ = []\nall_.append(g.sum())\nr = float(np.mean(all_))", 8, "np.mean(copied_to_cpu(all_))"),
    Case("r = float(np.mean([[g], [g]]))", 4, "copied_to_cpu([[g], [g]])"),
    Case("r = bool(np.allclose(g + 1, b=g))", False, "np.allclose((g + 1).cpu(), b=g.cpu())"),
    Case("r = np.arange(2)[j].tolist()", [1, 0], "[j.cpu()]"),
    Case("a = np.zeros((1, 2))\na[0] = g\nr = a.tolist()", [[3, 5]], "a[0] = g.cpu()"),
    Case("r = x[j].tolist()", [5, 3], "x[j.cpu()]"),
    Case("e = torch.eye(2)\ne[:, j] = 0\nr = float(e.sum())", 0, "e[:, j.cpu()] = 0"),
    Case("x += g.sum()\nr = x.tolist()", [11, 13], "x += copied_to_cpu(g.sum())"),
    Case("r = (x * g.sum()).tolist()", [24, 40], "x * g.sum().item()", "0.3"),
    Case("r = nn.utils.rnn.pack_padded_sequence(torch.ones(2, 2).cuda(), j + 1)[1].tolist()", [2, 1], "(j + 1).cpu()"),
    Case("import random\nrandom.seed(1)\nrandom.shuffle(g)\nr = sorted(g.tolist()), g.is_cuda", [[3, 5], True], "shuffle_vector(", "0.3"),
    Case("r = float(np.mean(eval('[g, g]')))", 4, "copied_to_cpu(eval(", needs_run=True),
    Case("r = eval('x')[eval('j')].tolist()", [5, 3], "[copied_to_cpu(eval('j'))]", needs_run=True),
    Case("r = bool(torch.Tensor.is_cuda)", False, "torch.empty(0).is_cuda", "0.3"),
    Case(CUDA_DEFAULT + "r = len(list(data.DataLoader(range(8), 4, True)))", 2, "shuffling_on_cpu(data.DataLoader("),
    Case(CUDA_DEFAULT + "r = len(data.random_split(range(8), [3, 5])[0])", 3, "generator=None"),
    Case(RNN + "rnn.eval()\ny = rnn(v)[0]\ny.sum().backward()\nr = y.data.equal(rnn(v)[0].data), rnn.training", [True, False], "with_backward(rnn)(v)", "0.3"),
    Case(RNN + "eval('rnn.eval()')\nrnn(v)[0].sum().backward()\nr = rnn.dropout", 0.9, "with_backward(rnn)(v)", "0.3", True),
]  # fmt: skip
UNCHANGED = [
    "np.array(x)", "np.array(g.cpu())", "g[i], g[j], x[j[0]]", "g * x.sum()", "np.shape(g), np.squeeze(g)",
    "np.mean([g.sum().item()])", "torch.utils.data.DataLoader(range(8), 4, True)",
]  # fmt: skip
UNPLACED = "np.mean(eval('[[g], [g]]'))"
DRIVER = """
import json, runpy, sys, torch

def result(path):
    try:
        return runpy.run_path(path).get("r")
    except Exception as error:
        return repr(error)
    finally:
        torch.set_default_tensor_type("torch.FloatTensor")

print(json.dumps([result(path) for path in sys.argv[1:]]))
"""


def written(folder, texts):
    (folder / "all.py").write_text(DRIVER)
    for number, text in enumerate(texts):
        (folder / f"case{number}.py").write_text(text)
    return [f"case{number}.py" for number in range(len(texts))]


def program(code):
    return f"{PRELUDE}{HEAD}{code}\n"


@pytest.fixture(scope="module")
def old_runs(tmp_path_factory):
    """By code: its result and its trace."""
    found = {}
    for era in ("0.3", "0.4"):
        codes = [case.code for case in CASES if case.era == era] + [*UNCHANGED, UNPLACED] * (era == "0.4")
        names = written(folder := tmp_path_factory.mktemp("old"), list(map(program, codes)))
        output, files = run_traced(folder, era, "--device", "simulated", "all.py", *names)
        found |= {code: (r, files[name]) for code, r, name in zip(codes, json.loads(output), names, strict=True)}
    return found


def ported(code, era, traced):
    return Migrated({"main.py": program(code)}, era, RULES, traced and {"main.py": traced})


@pytest.fixture(scope="module")
def today(tmp_path_factory, old_runs):
    """By text: the result on plain torch, of each case as it was and of its ports."""
    texts = [program(case.code) for case in CASES]
    texts += [ported(case.code, case.era, traced).text for case in CASES for traced in (None, old_runs[case.code][1])]
    names = written(folder := tmp_path_factory.mktemp("today"), texts)
    start = "from migrate.harness.probe import gpu; gpu.install(True); exec(open('all.py').read())"
    environment = os.environ | {"PYTHONPATH": str(REPOSITORY)}
    output = subprocess.check_output([sys.executable, "-c", start, *names], cwd=folder, env=environment)
    return dict(zip(texts, json.loads(output), strict=True))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.edit)
def test_the_port_gives_the_old_result(old_runs, today, case):
    old, traced = old_runs[case.code]
    assert old == case.r != today[program(case.code)]
    for trace in [traced] if case.needs_run else [traced, None]:
        result = ported(case.code, case.era, trace)
        assert case.edit in result.text and not result.rules("review")
        assert today[result.text] == case.r


@pytest.mark.parametrize("code", UNCHANGED)
def test_left_alone(old_runs, code):
    assert not ported(code, "0.4", old_runs[code][1]).findings


def test_what_a_run_saw_and_no_edit_reaches_is_reviewed(old_runs):
    assert ported(UNPLACED, "0.4", old_runs[UNPLACED][1]).rules("review") == {"gpu-to-numpy"}


def test_a_trace_says_what_was_on_the_gpu(old_runs):
    results = {at[1:3]: site.observations[0].result for at, site in old_runs["np.array(x)"][1].sites.items()}
    line = PRELUDE.count("\n") + 1
    assert "gpu" not in results[line, 7].flags and "gpu" in results[line + 1, 7].flags


@pytest.mark.parametrize(
    "code",
    [
        "import matplotlib.pyplot as plt\nplt.plot(g{})",
        "import matplotlib.pyplot as plt\nfigure, axes = plt.subplots(2)\naxes[0].plot(g{})",
        "from sklearn.metrics import f1_score\nf1_score(i, y_pred=j{})",
        "from sklearn.manifold import TSNE\nTSNE(2, init='pca', learning_rate=9).fit_transform(g{})",
        "from sklearn.cluster import KMeans\nmodel = KMeans(2, n_init=1)\nmodel.fit(g{})",
    ],
)
def test_libraries_that_are_built_on_numpy(code):
    assert ported(code.format(""), "0.4", None).body == HEAD + code.format(".cpu()")


def test_workers_under_a_cuda_default_are_reviewed():
    assert ported(CUDA_DEFAULT + "data.DataLoader([1], num_workers=2)", "0.4", None).rules("review") == {
        "cuda-default-type"
    }
