import pytest
import torch

from migrate import trace

HARD_CODED = """
    import io, sys
    import torch, torch.nn as nn
    from torch.autograd import Variable

    torch.cuda.set_device(0)
    torch.cuda.manual_seed_all(0)
    net = nn.DataParallel(nn.Linear(2, 1), device_ids=[0]).cuda()
    x = Variable(torch.cuda.FloatTensor([[1, 2]]), volatile=True)
    assert net(x).volatile and isinstance(x.data, torch.cuda.FloatTensor)
    numbers = torch.LongTensor([7, -7]).pin_memory().cuda(async=True)
    assert (numbers / 2).tolist() == [3, -3] and (numbers > 0).sum() == 1
    column = torch.zeros(4, 1).type("torch.cuda.LongTensor")
    column[torch.cuda.LongTensor([0, 2])] = numbers
    column[column < 0] = 1
    assert column.view(-1).tolist() == [7, 0, 1, 0]
    file = io.BytesIO()
    torch.save(column, file)
    file.seek(0)
    loaded = torch.load(file, map_location=lambda storage, location: storage.cuda(0))
    with torch.cuda.device(0):
        torch.cuda.synchronize()
    torch.set_default_tensor_type(torch.cuda.FloatTensor)
    made = [loaded, numbers, torch.ones(1), torch.ones(1, device="cuda:0")]
    made += [x.to(torch.device("cuda")), net.to("cuda")(x)]
    print(*{tensor.device.type for tensor in made})
"""
needs_gpu = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")]


@pytest.mark.parametrize("device", ["cpu", "simulated", pytest.param("cuda", marks=needs_gpu)])
def test_hard_coded_cuda(launch, tmp_path, device):
    run = launch(
        tmp_path, "--from", "0.3", "--device", device, "--trace", "t.json", "main.py", files={"main.py": HARD_CODED}
    )
    assert (run.returncode, run.stdout) == (0, "cpu\n" if device == "cpu" else "cuda\n"), run.stderr


COMMON = """
    import numpy as np, torch, torch.nn as nn
    from torch.autograd import Variable
    values, index = torch.Tensor([1, 2]), torch.LongTensor([1, 0]).cuda()
    assert np.array(index).tolist() == [1, 0]  # gpu-to-numpy
    assert np.arange(2)[index].tolist() == [1, 0]  # gpu-to-numpy
    assert values[index].numpy().tolist() == [2, 1]  # mixed-devices
    try: values + values.cuda()
    except RuntimeError: print("refused")
    try: index.numpy()
    except TypeError: print("refused")
"""
LENIENT = {
    "0.3": """
    assert torch.cuda.FloatTensor(values).is_cuda  # mixed-devices
    assert nn.DataParallel(nn.ReLU())(Variable(values, volatile=True)).volatile
    """,
    "0.4": """
    assert (values * values.cuda().sum()).numpy().tolist() == [3, 6]  # mixed-devices
    assert (values[0] + values.cuda().sum()).numpy() == 4
    values += values.cuda().sum()  # mixed-devices
    """,
}


@pytest.mark.parametrize("device", ["simulated", pytest.param("cuda", marks=needs_gpu)])
@pytest.mark.parametrize("era", LENIENT)
def test_what_each_release_let_cross_devices(launch, tmp_path, era, device):
    files = {"main.py": COMMON + LENIENT[era]}
    run = launch(tmp_path, "--from", era, "--device", device, "--trace", "t.json", "main.py", files=files)
    assert (run.returncode, run.stdout) == (0, "refused\nrefused\n"), run.stderr
    lines = (tmp_path / "main.py").read_text().splitlines()
    sites = trace.read(tmp_path / "t.json").files["main.py"].sites
    found = {(at.lineno, name) for at, site in sites.items() for name in site.differences}
    assert found == {(number, line.split("# ")[1]) for number, line in enumerate(lines, 1) if "# " in line}
