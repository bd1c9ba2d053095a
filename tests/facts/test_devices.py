import pytest

from migrate.facts import Mark
from tests.facts.test_inference import fact

HEAD = """
c = torch.zeros(3, 2)
g = c.cuda()
class Net(nn.Module):
    def __init__(self):
        self.register_buffer("mean", torch.zeros(2))
"""
PLACES = {
    Mark.CPU: [
        "c.t() * 2", "g.cpu()[0]", "g.to('cpu')", "g.to(torch.device('cpu'))", "g.type(torch.FloatTensor)", "g.type_as(c)",
        "c.new(2)", "c.to(torch.float64)", "c[g.long()]", "torch.from_numpy(np.ones(2))", "torch.ones(2, device=c.device)",
    ],
    Mark.GPU: [
        "g.t().sum(0)", "torch.cat([g, g])", "nn.Linear(2, 2)(Variable(g)).data", "c.to(device)", "c.to('cuda:1')",
        "c.type('torch.cuda.FloatTensor')", "c.type_as(g)", "torch.cuda.LongTensor(2)", "torch.zeros_like(g)", "g.new(2)",
        "torch.ones(2, device=g.device)", "g if flag else c", "g.max(1)[1]", "unknown.cuda()", "g.to(torch.float64)",
    ],
    0: ["unknown.view(2)", "c if flag else unknown.view(3, 2)", "Net().mean", "c.type(unknown)", "g.cpu().numpy()"],
}  # fmt: skip


@pytest.mark.parametrize(("expression", "marks"), [(each, marks) for marks in PLACES for each in PLACES[marks]])
def test_where_a_tensor_is(expression, marks):
    assert fact(f"{HEAD}probe({expression})", "0.4").one.marks & Mark.DEVICE == marks


def test_a_number_of_0_3_knows_where_it_is_today():
    assert fact(f"{HEAD}probe(g.sum() / 2)").one.has(Mark.GPU)
    assert not fact(f"{HEAD}probe(float(g.sum()))").one.has(Mark.GPU)
