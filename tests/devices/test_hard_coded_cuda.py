import json
import subprocess
import sys

import pytest
import torch

from tests.support import DEFAULT_RULES, PRELUDE, REPOSITORY, RULES, Migrated, migrated, run

RULE = RULES["hard-coded-cuda"]
HAS_GPU = "torch.cuda.is_available()"
DEVICE = f"device = torch.device('cuda' if {HAS_GPU} else 'cpu')"
X = "x = torch.ones(2)\n"
without_gpu = pytest.mark.skipif(torch.cuda.is_available(), reason="it shows what happens where there is no GPU")


def ported(code, release="0.4"):
    return migrated(code, release, [RULE, RULES["async-keyword"]])


def body(code):
    return ported(code).body.replace('"', "'")


PORTS = [
    ("y = x.cuda()", "y = x.to(device)"),
    ("y = x.cuda(async=True)", "y = x.to(device, non_blocking=True)"),
    ("y = x.cuda(1)", "y = x.to(get_device(1))"),
    ("y = x.cuda(1, True)", "y = x.to(get_device(1), non_blocking=True)"),
    ("y = nn.ReLU().cuda(device_id=1)", "y = nn.ReLU().to(get_device(1))"),
    ("y = x.cuda(non_blocking=True, device=1)", "y = x.to(non_blocking=True, device=get_device(1))"),
    ("z = x.cuda(0)\ny = x.cuda(z.get_device())", "z = x.to(get_device(0))\ny = x.to(z.device)"),
    ("y = x.cuda(*[0])", f"y = x.cuda(*[0]) if {HAS_GPU} else x"),
    ("y = x.pin_memory().sum()", f"y = (x.pin_memory() if {HAS_GPU} else x).sum()"),
    ("y = torch.cuda.FloatTensor(2, 3)", "y = torch.empty(2, 3, dtype=torch.float32, device=device)"),
    ("y = torch.cuda.LongTensor(x.size())", "y = torch.empty(x.size(), dtype=torch.int64, device=device)"),
    ("y = torch.cuda.LongTensor([2, 3])", "y = torch.LongTensor([2, 3]).to(device)"),
    ("y = torch.cuda.FloatTensor(2, device=1)", "y = torch.FloatTensor(2).to(get_device(1))"),
    ("y = torch.cuda.FloatTensor(x)", f"y = (torch.cuda.FloatTensor if {HAS_GPU} else torch.FloatTensor)(x)"),
    (
        "T = torch.cuda.LongTensor\ny = x.type(T), T(2)",
        f"T = torch.cuda.LongTensor if {HAS_GPU} else torch.LongTensor\ny = x.type(T), T(2)",
    ),
    ("y = x.type(torch.cuda.DoubleTensor)", "y = x.to(device, torch.float64)"),
    ("y = x.type('torch.cuda.LongTensor')", "y = x.to(device, torch.int64)"),
    (
        "y = x.cuda(1).type(torch.cuda.IntTensor)",
        f"y = x.to(get_device(1)).type(torch.cuda.IntTensor if {HAS_GPU} else torch.IntTensor)",
    ),
    (
        "torch.set_default_tensor_type('torch.cuda.FloatTensor')",
        f"torch.set_default_tensor_type('torch.cuda.FloatTensor' if {HAS_GPU} else 'torch.FloatTensor')",
    ),
    ("y = x.to('cuda:%d' % 1)", f"y = x.to(('cuda:%d' % 1) if {HAS_GPU} else 'cpu')"),
    ("d = torch.device('cuda:{}'.format(0))", f"d = torch.device('cuda:{{}}'.format(0) if {HAS_GPU} else 'cpu')"),
    ("d = torch.device('cuda', 1)", f"d = torch.device('cuda', 1) if {HAS_GPU} else torch.device('cpu')"),
    ("y = torch.ones(1, device='cuda')", f"y = torch.ones(1, device='cuda' if {HAS_GPU} else 'cpu')"),
    ("torch.cuda.set_device(1)", f"if {HAS_GPU}:\n    torch.cuda.set_device(1)"),
    ("n = torch.cuda.get_device_name(0)", f"n = torch.cuda.get_device_name(0) if {HAS_GPU} else 'CPU'"),
    ("with torch.cuda.device(1): pass", f"with torch.cuda.device(1 if {HAS_GPU} else -1): pass"),
    (
        "f = nn.ReLU()\ny = nn.parallel.data_parallel(f, x, [0])",
        f"f = nn.ReLU()\ny = nn.parallel.data_parallel(f, x, [0]) if {HAS_GPU} else f(x)",
    ),
    (f"assert {HAS_GPU}, 'no GPU'\ny = 1", "y = 1"),
    (f"if not {HAS_GPU}:\n    raise SystemExit\ny = 1", "y = 1"),
    (f"if not {HAS_GPU}:\n    print('no GPU')\n    exit(1)", f"if not {HAS_GPU}:\n    print('no GPU')"),
    (f"if not {HAS_GPU}:\n    exit(1)  # why", f"if not {HAS_GPU}:\n    pass  # why"),
    (f"if {HAS_GPU}:\n    print(1)\nelse:\n    exit(1)", f"if {HAS_GPU}:\n    print(1)\nelse:\n    pass"),
    (
        "def f(v, cuda=True): return v.cuda() if cuda else v\ny = f(x)",
        f"def f(v, cuda={HAS_GPU}): return v.cuda() if cuda else v\ny = f(x)",
    ),
    (
        "T, n = torch.cuda.IntTensor, 2\ny = T(n)",
        f"T, n = torch.cuda.IntTensor if {HAS_GPU} else torch.IntTensor, 2\ny = T(n)",
    ),
    ("assert x.is_cuda", f"assert x.is_cuda or not {HAS_GPU}"),
    ("n = torch.cuda.device_count()\nassert n > 0\ny = 8 // n", "n = max(torch.cuda.device_count(), 1)\ny = 8 // n"),
    (
        "n = torch.cuda.device_count()\nif n: x = x.cuda()\ny = 8 // n",
        "n = torch.cuda.device_count()\nif n: x = x.cuda()\ny = 8 // max(n, 1)",
    ),
    ("USE_CUDA = True\nif USE_CUDA: x = x.cuda()", f"USE_CUDA = {HAS_GPU}\nif USE_CUDA: x = x.cuda()"),
    (
        "gpus = []\nif len(gpus) > 1:\n    x = x.cuda()\nelse:\n    x = x.cuda()",
        "gpus = []\nif len(gpus) > 1:\n    x = x.cuda()\nelse:\n    x = x.to(device)",
    ),
]


@pytest.mark.parametrize(("before", "after"), PORTS)
def test_port(before, after):
    assert body(X + before).endswith(X + after)


@without_gpu
@pytest.mark.filterwarnings("ignore:torch.set_default_tensor_type")
@pytest.mark.parametrize("code", [before for before, _ in PORTS])
def test_the_port_runs_without_a_gpu(code):
    variables = run(ported(X + code).text)
    assert variables["x"].device.type == "cpu"


ON_A_SIMULATED_GPU = """
import json, sys, torch
from migrate.harness.probe import gpu

gpu.install(True)

def outcome(text):
    names = {}
    exec(text, names)
    torch.set_default_tensor_type(torch.FloatTensor)
    found = [names.get(name) for name in "xyd"]
    found += list(found[1]) if isinstance(found[1], tuple) else []
    return [str((v.device, v.dtype, v.shape) if torch.is_tensor(v) else v) for v in found if not isinstance(v, tuple)]

print(json.dumps([[outcome(text) for text in pair] for pair in json.load(sys.stdin)]))
"""
# Today's torch refuses these even on a GPU.
OLD_SPELLINGS = ("async", "device_id", "FloatTensor(x)", "assert x.is_cuda")


def test_on_a_simulated_gpu_each_port_does_what_the_original_did():
    codes = [X + before for before, _ in PORTS if not any(old in before for old in OLD_SPELLINGS)]
    pairs = json.dumps([(PRELUDE + code, ported(code).text) for code in codes])
    command = [sys.executable, "-c", ON_A_SIMULATED_GPU]
    done = subprocess.run(command, input=pairs, cwd=REPOSITORY, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    outcomes = dict(zip(codes, json.loads(done.stdout.splitlines()[-1]), strict=True))
    assert "cuda" in outcomes[X + "y = x.cuda()"][1][1]
    assert {code: pair for code, pair in outcomes.items() if pair[0] != pair[1]} == {}


@pytest.mark.parametrize(("card", "expected"), [(1, "cuda:1"), (None, "cuda"), ("cuda:2", "cuda:2")])
def test_a_card_stays_that_card(card, expected, monkeypatch):
    get_device = run(ported("def move(x, card): return x.cuda(card)").text)["get_device"]
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    assert get_device(card) == torch.device(expected)


@pytest.mark.parametrize(
    "code",
    [
        f"if {HAS_GPU}: x = x.cuda()",
        "def f(args): return x.cuda() if args.cuda else x",
        "def f(args):\n    if args.no_cuda: return x\n    return x.cuda()",
        "def f(args):\n    if not args.cpu: torch.cuda.set_device(0)",
        "def f(args):\n    if args.gpu < 0: pass\n    else: x.cuda(args.gpu)",
        "def f(args):\n    if args['mode'] != 'cpu' and args['fast']: x.cuda()",
        "def f(y): return x.cuda() if y.is_cuda else x",
        f"fast = {HAS_GPU}\nif fast: x = x.cuda()",
        f"def move(): return x.cuda()\nif {HAS_GPU}: move()",
        "def f(cuda): return (torch.cuda if cuda else torch).FloatTensor(2)",
        f"def f(args):\n    if args.cuda and not {HAS_GPU}: raise ValueError('leave out --cuda')",
        f"use_cuda = True\nuse_cuda = use_cuda and {HAS_GPU}\nif use_cuda: x.cuda()",
        "y = isinstance(x, torch.cuda.FloatTensor) or x.type() == 'torch.cuda.FloatTensor'",
        "torch.cuda.manual_seed(1)\ntorch.cuda.empty_cache()\nprint('cuda', torch.cuda.device_count())",
        "import cupy\nassert x.is_cuda",
        "y = torch.load('saved-on-the-cpu.pt')",
        "torch.cuda.manual_seed(1)\ny = torch.load('a.pt', map_location=lambda storage, _: storage)",
    ],
)
def test_code_that_needs_no_port_stays(code):
    result = ported(X + code)
    assert (result.body, result.findings) == (X + code, [])


@pytest.mark.parametrize(
    "code",
    [
        "stream = torch.cuda.Stream()",
        "net = nn.Linear(1, 1).cuda()\nbest = {k: v.cpu() for k, v in net.state_dict().items()}\noptimizer.step()",
        "net = nn.Linear(1, 1).cuda()\nhistory.append(net.weight.data.cpu().numpy())\noptimizer.step()",
        f"if {HAS_GPU}:\n    x = x.cuda()\nelse:\n    raise SystemExit",
        "def double(given):\n    moved = given.cuda()\n    moved.mul_(2)\n    return given, moved",
    ],
)
def test_what_has_no_sure_form_is_reported(code):
    assert ported(X + code).rules("review") == {RULE.name}


def test_the_device_is_defined_once_below_the_imports():
    assert body("a = nn.ReLU().cuda()\nb = a.cuda()") == f"{DEVICE}\n\na = nn.ReLU().to(device)\nb = a.to(device)"


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("def f(x, device): return x.cuda()", "x.to(DEVICE)"),
        ("device = 1\nDEVICE = 2\ndef f(x): return x.cuda()", "x.to(torch_device)"),
        (f"{DEVICE}\ndef f(x): return x.cuda()", "x.to(device)"),
        (f"{DEVICE}\ndevice = 'cpu'\ndef f(x): return x.cuda()", "x.to(DEVICE)"),
        (f"y = nn.ReLU().cuda()\n{DEVICE}", "nn.ReLU().to(DEVICE)"),
    ],
)
def test_a_name_that_the_file_uses_keeps_its_meaning(code, expected):
    assert expected in body(code)
    assert body(code).splitlines().count(DEVICE) == code.count(DEVICE)
    run(ported(code).text)


def test_a_name_that_a_star_import_carries_keeps_its_meaning():
    files = {
        "settings.py": "device = 3\n",
        "layers.py": "def move(x): return x.cuda()\n",
        "main.py": "from settings import *\nfrom layers import *\nprint(device)\n",
    }
    assert Migrated(files, "0.4", [RULE]).files["layers.py"].endswith("return x.to(DEVICE)\n")


@pytest.mark.parametrize("later", ["os.environ['CUDA_VISIBLE_DEVICES'] = '1'", "import multiprocessing"])
def test_importing_starts_no_driver_in_a_project_that_picks_its_cards_or_forks(later, monkeypatch):
    model = "import torch\nT = torch.cuda.FloatTensor\nd = torch.device('cuda')\ndef move(x): return x.cuda()\n"
    files = Migrated({"model.py": model, "main.py": f"import os, model\n{later}\n"}, "0.4", [RULE]).files
    asked = []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: asked.append(True))
    move = run(files["model.py"])["move"]
    assert not asked
    move(torch.ones(1))
    assert asked


OWN_METHOD = """
    class Batch:
        def __init__(self): self.x = torch.ones(1)
        def cuda(self):
            self.x = self.x.cuda()
            return self
    def move(anything): return anything.cuda()
    batch = Batch().cuda()
"""


@without_gpu
def test_a_class_with_its_own_cuda_method_is_still_called():
    result = ported(OWN_METHOD)
    assert "Batch().cuda()" in result.body
    variables = run(result.text)
    assert variables["move"](variables["batch"]) is variables["batch"]


@without_gpu
@pytest.mark.parametrize(
    "code",
    [
        "a = torch.ones(1)\nb = a.cuda()\nb += 1\nkept = a",
        "a = np.ones(1)\nkept = Variable(torch.from_numpy(a).cuda(async=True))\na[0] = 5\nkept = kept + 0",
        "a = torch.ones(1)\nfor _ in range(2):\n    b = a.cuda().mul_(2)\nkept = b / 2",
    ],
)
def test_a_move_that_served_as_a_copy_still_does(code):
    assert run(ported(code).text)["kept"].tolist() == [1]


@without_gpu
@pytest.mark.parametrize("where", ["", ", map_location='cuda:0'", ", lambda storage, _: storage.cuda(0)"])
def test_a_file_that_was_saved_on_a_gpu_loads(where, tmp_path, monkeypatch):
    path = tmp_path / "saved.pt"
    with monkeypatch.context() as saving:
        saving.setattr(torch.serialization, "location_tag", lambda storage: "cuda:0")
        torch.save(torch.ones(1), path)
    with pytest.raises(RuntimeError, match="CUDA"):
        torch.load(path)
    assert run(ported(f"y = torch.load({str(path)!r}{where}).cuda()").text)["y"].tolist() == [1]


@without_gpu
def test_it_composes_with_the_rules_for_masks():
    code = """
        mask = torch.cuda.ByteTensor([1, 0])
        kept = torch.cuda.FloatTensor([1, 2]).masked_fill_(mask, 0).cuda(async=True)
    """
    assert run(migrated(code, "0.3", DEFAULT_RULES).text)["kept"].tolist() == [0, 2]


@without_gpu
def test_it_composes_with_a_block_that_goes_under_no_grad():
    code = """
        def evaluate(net):
            x = Variable(torch.ones(1, 2).cuda(), volatile=True)
            hidden = net(x)
            torch.cuda.synchronize()
            return net(hidden)
        y = evaluate(nn.Linear(2, 2).cuda())
    """
    assert not run(migrated(code).text)["y"].requires_grad
