"""`verify --device simulated`: the runtime and plain torch share one simulated GPU."""

from migrate.report.verdict_text import verdict_text

OLD = """
import torch
from torch import nn
from torch.autograd import Variable
net = nn.Sequential(nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.Dropout(0.3), nn.Conv2d(4, 1, 3)).cuda(); net[1].weight.data.uniform_()
net[0].weight.data.normal_()
optimiser = torch.optim.Adam(net.parameters(), 0.01)
for _ in range(3):
    optimiser.zero_grad()
    noise = Variable(torch.cuda.FloatTensor(5, 1, 8, 8).normal_())
    loss = nn.DataParallel(net)(noise + Variable(torch.rand(8).cuda())).pow(2).mean()
    loss.backward()
    optimiser.step()
    print(loss.data[0])
torch.save(net.state_dict(), "net.pt")
print(torch.load("net.pt", map_location=lambda storage, _: storage.cuda())["0.bias"].cpu().numpy().tolist())
"""
NEW = (
    OLD.replace("net = ", "device = torch.device('cuda' if torch.cuda.is_available() else 'cpu')\nnet = ")
    .replace("lambda storage, _: storage.cuda()", "device")
    .replace(".cuda()", ".to(device)")
    .replace("cuda.FloatTensor(5, 1, 8, 8)", "empty(5, 1, 8, 8, device=device)")
    .replace("data[0]", "item()")
)


def test_a_device_agnostic_port_is_equivalent(check):
    verdict = check(OLD, NEW, "0.3", devices=["simulated"])
    assert verdict.exit_code == 0 and verdict.comparisons[0].steps == 3, verdict_text(verdict)
    assert verdict.devices["simulated"] == "ran" and verdict.devices["cuda"] != "ran"


def test_the_cpu_draws_the_same_numbers(check):
    on_cpu = NEW.replace("'cuda' if", "'cpu' if").replace("nn.DataParallel(net)", "net")
    verdict = check(on_cpu, NEW.replace("nn.DataParallel(net)", "net"), devices=["simulated"])
    assert verdict.exit_code == 0, verdict_text(verdict)


def test_a_tensor_left_on_the_cpu_is_caught(check):
    verdict = check(OLD, NEW.replace("rand(8).to(device)", "rand(8)"), "0.3", devices=["simulated"])
    assert verdict.exit_code == 1 and "same device" in verdict_text(verdict)


def test_hazards_are_seen(check):
    program = """
        import torch
        A, i = torch.zeros(2, 2).cuda(), torch.zeros(9).long().cuda()
        A[i, i] = torch.arange(9.).cuda()
        print(torch.cuda.FloatTensor(3) + 1, torch.nn.functional.one_hot(torch.empty(1).long().zero_().cuda(), 2).is_cuda)
    """
    verdict = check(program, devices=["simulated"])
    found = {(hazard.name, hazard.location.line) for hazard in verdict.hazards}
    assert found == {("duplicate-index", 3), ("uninitialised-memory", 4)}, verdict_text(verdict)
