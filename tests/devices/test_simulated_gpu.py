"""The stand-in for CUDA on plain torch. It cannot be undone, so all checks share one other process."""

import json
import subprocess
import sys

import pytest

from tests.support import REPOSITORY

DRIVER = """
import copy, io, json, pickle, sys, threading, traceback, warnings
import numpy as np, pytest, torch, torch.nn.functional as F
from torch import nn
from torch.nn.utils import rnn
from migrate.harness.probe import gpu

warnings.simplefilter("ignore")
gpu.install(sys.argv[1] == "simulated")
GPU = torch.device("cuda:0" if sys.argv[1] == "simulated" else "cpu")

def there(*tensors):
    assert [tensor.device for tensor in tensors] == [GPU] * len(tensors)

def here(*tensors):
    assert not any(tensor.is_cuda for tensor in tensors)

def refused(code, text, error=RuntimeError):
    with pytest.raises(error, match=text):
        exec(code, names)

def reloaded(value, save={}, **options):
    file = io.BytesIO()
    torch.save(value, file, **save)
    return torch.load(io.BytesIO(file.getvalue()), **options)

failures = {}
for name, code in json.load(sys.stdin).items():
    c = torch.tensor([1.0, 2.0])
    names = dict(globals(), g=c.cuda(), i=torch.tensor([1, 0]))
    try:
        exec(code, names)
    except BaseException:
        failures[name] = traceback.format_exc()
    torch.set_default_tensor_type(torch.FloatTensor)
print(json.dumps(failures))
"""
EITHER = {
    "moves": "there(c.cuda(1), c.to('cuda'), c.to(0), c.to(device=GPU), c.to(g), c.type_as(g), c.pin_memory().cuda())",
    "moves with a type": """
for x in c.to("cuda", torch.int64), c.type(torch.cuda.LongTensor), c.type("torch.cuda.LongTensor"), g.type(torch.int64):
    there(x)
    assert x.tolist() == [1, 2] and isinstance(x, torch.cuda.LongTensor) and not isinstance(x, torch.cuda.FloatTensor)
""",
    "moves back": "here(g.cpu(), g.to('cpu'), g.to(c), g.type_as(c), g.type(torch.FloatTensor), g.new_ones(1, device='cpu'))",
    "factories": """
there(torch.zeros(2, device="cuda"), torch.tensor([1], device=g.device), torch.as_tensor(np.ones(2), device=GPU))
there(torch.ones_like(c, device=0), torch.ones_like(g), g.new(3), g.new([1]), g.new(), g.new_tensor([1]))
there(torch.cuda.FloatTensor(2, device=0), torch.cuda.ByteTensor([1]), torch.randn(2, out=torch.cuda.FloatTensor()))
assert torch.zeros(2, device="cuda", requires_grad=True).is_leaf
""",
    "sparse": """
for s in torch.cuda.sparse.FloatTensor(i.cuda()[None], g, (2,)), torch.sparse_coo_tensor(i[None], c, device="cuda"):
    there(s, s._indices(), s.coalesce().values(), s.to_dense(), s.cpu().cuda(), copy.deepcopy(s), reloaded(s))
    here(i, c, s.cpu())
    assert s.to_dense().tolist() == [2, 1]
""",
    "modules": """
there(nn.Linear(1, 1, device="cuda").bias, nn.BatchNorm1d(1).to(0).running_mean, nn.Linear(1, 1).to(g).bias)
there(nn.Linear(1, 1).type(torch.cuda.DoubleTensor).bias, copy.deepcopy(nn.Linear(1, 1).cuda()).bias)
""",
    "one device for every index": """
net = nn.Linear(2, 1).cuda()
there(nn.DataParallel(net, [0, 1])(c), nn.parallel.data_parallel(net, c, [0, 1]))
parts = nn.parallel.scatter((c[None],), [0, 1])
there(nn.parallel.gather(nn.parallel.parallel_apply(nn.parallel.replicate(net, [0]), parts), 0))
""",
    "files": """
for save in {}, {"_use_new_zipfile_serialization": False}:
    for to in "cuda:1", torch.device("cuda"), {"cpu": "cuda:0"}, lambda storage, _: storage.cuda(0):
        there(x := reloaded(c, save, map_location=to))
        assert x.tolist() == [1, 2]
    for to in "cpu", torch.device("cpu"), {"cuda:0": "cpu"}, lambda storage, _: storage:
        here(reloaded(g, save, map_location=to))
    there(reloaded(g, save))
there(pickle.loads(pickle.dumps(g)), copy.deepcopy(g))
""",
    "calls that wait or choose a card": """
torch.cuda.set_device(1), torch.cuda.manual_seed_all(0), torch.cuda.set_rng_state(torch.cuda.get_rng_state())
start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
with torch.cuda.device(1), torch.cuda.device_of(g), torch.cuda.stream(torch.cuda.Stream()):
    start.record(), end.record(), torch.cuda.current_stream().synchronize(), torch.cuda.synchronize()
assert start.elapsed_time(end) >= 0 and torch.cuda.current_device() == 0
""",
    "the default type": """
torch.set_default_tensor_type("torch.cuda.FloatTensor")
there(torch.Tensor(2), torch.Tensor([1]), torch.arange(2), torch.tensor([1]), nn.Linear(1, 1).weight)
here(torch.FloatTensor(2), torch.from_numpy(np.ones(2)), torch.ones(1, device="cpu"))
torch.optim.SGD(nn.Linear(1, 1).parameters(), 0.1).step()
""",
    "one stream of random numbers": """
torch.manual_seed(0); first = torch.randn(3).tolist()
torch.manual_seed(0); assert torch.cuda.FloatTensor(3).normal_().tolist() == first
""",
    "today's keywords": "refused('c.cuda(**{\"async\": True})', 'async', TypeError)",
}
CPU = {
    "there is no GPU": "assert not torch.cuda.is_available() and not torch.cuda.device_count() and c.cuda() is c",
}
SIMULATED = {
    "there is one GPU": """
assert torch.cuda.is_available() and torch.cuda.device_count() == 1
assert (g.is_cuda, g.is_cpu, g.get_device(), g.type()) == (True, False, 0, "torch.cuda.FloatTensor")
assert repr(g) == "tensor([1., 2.], device='cuda:0')" and not isinstance(g, torch.FloatTensor)
""",
    "a move is a copy": """
array = np.ones(2, "float32")
g.zero_(), torch.cuda.FloatTensor(array).zero_(), torch.as_tensor(array, device="cuda").zero_()
assert c.tolist() == [1, 2] and array.all() and g.cuda() is g and c.cpu() is c
""",
    "results follow their operands": "there(g[0], g.data, g.exp(), g > 1, *g.max(0), F.one_hot(i.cuda()), torch.cat([g, g]))",
    "what may be mixed": """
there(g * c[0], g[i], g[c > 1], g.copy_(c))
here(c.copy_(g), c[i.cuda()[0]], c.fill_(g[0]), torch.tensor([g[0], g[1]]))
c[:] = g; g[i] = c[0]; g[c > 0] = 1
here(c)
""",
    "what may not": """
for code in "g + c", "c * g[0]", "c[0].add_(g[0])", "torch.cat([c, g])", "g[i] = c", "nn.Linear(2, 1)(g)", "g.gather(0, i)":
    refused(code, "same device")
refused("c[i.cuda()]", "indices should be")
refused("rnn.pack_padded_sequence(g[:, None], torch.tensor([2]).cuda())", "lengths")
refused("g.pin_memory()", "cannot pin")
refused("g.requires_grad_().grad = c", "device type")
refused("nn.DataParallel(nn.Linear(2, 1)).cpu()(c)", "must have its parameters")
for code in "g.numpy()", "np.mean([g[0], g[1]])", "torch.FloatTensor(g)":
    refused(code, "cuda", TypeError)
here(c, i)
""",
    "LU without pivoting, which only CUDA has": """
factors, pivots = torch.linalg.lu_factor(torch.tensor([[[1.0, 2], [3, 4]]]).cuda(), pivot=False)
there(factors, pivots)
assert (factors.tolist(), pivots.tolist()) == ([[[1, 2], [3, -2]]], [[1, 2]])
assert torch.linalg.lu_factor_ex(torch.ones(2, 2).cuda(), pivot=False).info == 2
""",
    "gradients": """
seen, moved = [], c.requires_grad_().cuda()
moved.register_hook(seen.append), c.register_hook(seen.append)
(moved * g.requires_grad_()).cpu().sum().backward()
there(seen[0], g.grad, *torch.autograd.grad(g.sign().sum(), g))
here(seen[1], c.grad)
assert c.grad.tolist() == [1, 2]
""",
    "optimisers": """
net = nn.Sequential(nn.Linear(2, 3), nn.BatchNorm1d(3), nn.Dropout()).cuda()
optimiser = torch.optim.Adam(net.parameters())
for _ in range(2):
    net(torch.randn(4, 2).cuda()).sum().backward()
    nn.utils.clip_grad_norm_(net.parameters(), 1), optimiser.step()
    optimiser.load_state_dict(reloaded(optimiser.state_dict(), map_location="cpu"))
there(optimiser.state[net[0].bias]["exp_avg"])
""",
    "packed sequences": """
packed, _ = nn.LSTM(1, 2).cuda()(rnn.pack_padded_sequence(torch.ones(3, 2, 1).cuda(), [2, 3], enforce_sorted=False))
padded, lengths = rnn.pad_packed_sequence(packed)
there(padded), here(lengths, packed.batch_sizes, packed.cpu())
assert packed.is_cuda
""",
    "threads and processes": """
from multiprocessing.reduction import ForkingPickler
results = []
thread = threading.Thread(target=lambda: results.append(g * 2))
thread.start(), thread.join()
there(results[0], pickle.loads(ForkingPickler.dumps(g)))
here(*torch.utils.data.DataLoader(c, num_workers=1, pin_memory=True))
""",
}


@pytest.mark.parametrize(("device", "own"), [("cpu", CPU), ("simulated", SIMULATED)], ids=["cpu", "simulated"])
def test_checks(device, own):
    command = [sys.executable, "-c", DRIVER, device]
    run = subprocess.run(command, input=json.dumps(EITHER | own), cwd=REPOSITORY, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    failures = json.loads(run.stdout)
    assert not failures, "\n".join(f"{name}\n{text}" for name, text in failures.items())
