import pytest
import torch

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
