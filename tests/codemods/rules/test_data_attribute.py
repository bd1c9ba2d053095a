import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("data-attribute")
LAYER = "layer = nn.Linear(2, 2)\nout = layer(Variable(torch.ones(3, 2)))\n"
LOOP = "layer = nn.Linear(2, 2)\nfor _ in range(2):\n    loss = layer(Variable(torch.ones(3, 2))).sum()\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("n = out.data.size(0)", "n = out.size(0)"),
        ("a = out.data.cpu().numpy()", "a = out.detach().cpu().numpy()"),
        ("hits = out.data > 0", "hits = out > 0"),
        ("hits = (out > 0).data", "hits = out > 0"),
        ("n = (out > 0).data.sum()", "n = (out > 0).sum()"),
        ("hits = out.data > np.ones(2)", "hits = out.detach() > np.ones(2)"),
        ("z = np.zeros_like(out.data)", "z = np.zeros_like(out.detach())"),
        ("z = out.detach().data", "z = out.detach()"),
        ("layer.weight.grad.data.clamp_(-1, 1)", "layer.weight.grad.clamp_(-1, 1)"),
        ("kept = layer.weight.grad.data", "kept = layer.weight.grad.detach()"),
    ],
)
def test_reads(before, after):
    rule.assert_rewrites(LAYER + before, LAYER + after)


def test_writes_where_a_layer_is_set_up():
    rule.assert_rewrites(
        """
        class Net(nn.Module):
            def __init__(self, table):
                super().__init__()
                self.fc = nn.Linear(2, 2)
                self.fc.weight.data.normal_(0, std=0.1)
                self.fc.bias.data.fill_(1)
                nn.init.orthogonal_(self.fc.weight.data)
                self.fc.weight.data.copy_(table)
                self.fc.bias.data[0] = 2
        """,
        """
        class Net(nn.Module):
            def __init__(self, table):
                super().__init__()
                self.fc = nn.Linear(2, 2)
                nn.init.normal_(self.fc.weight, 0, std=0.1)
                nn.init.constant_(self.fc.bias, 1)
                nn.init.orthogonal_(self.fc.weight)
                with torch.no_grad():
                    self.fc.weight.copy_(table)
                    self.fc.bias[0] = 2
        """,
    )


def test_a_write_after_the_backward_pass():
    start = LOOP + "    loss.backward()\n    for p in layer.parameters():\n"
    rule.assert_rewrites(
        start + "        p.data.sub_(p.grad.data)", start + "        with torch.no_grad():\n            p.sub_(p.grad)"
    )


@pytest.mark.parametrize(
    "code",
    [
        LOOP + "    layer.weight.data.mul_(2)\n    loss.backward()",
        LOOP + "    loss.backward(retain_graph=True)\n    layer.weight.data.mul_(2)",
        "def shrink(m):\n    m.weight.data.mul_(2)\n" + LOOP + "    shrink(layer)\n    loss.backward()",
        "class Net(nn.Linear):\n    def forward(self, x):\n        self.weight.data.clamp_(0, 1)",
        "x = Variable(torch.ones(2), requires_grad=True)\ny = (x * x).sum()\nx.data += 1\ny.backward()",
        "def f(net, x):\n    y = x.mm(net.weight)\n    net.weight.data.mul_(2)\n    y.sum().backward()\nf(*things)",
        LAYER + "view = out.data\nview[0] = 1",
        LAYER + "def clear(t):\n    t.zero_()\nclear(out.data)",
        LAYER + "kept = Variable(out.data)\nout.add_(1)",
        LAYER + "p = nn.Parameter(out.data)",
        LAYER + "out.data = torch.ones(1)",
        "buffer = np.ones(2).data",
        "def f(args):\n    return open(args.data)",
        "def f(dataset):\n    return dataset.data.float()",
        "def f(x, n):\n    return nn.utils.rnn.pack_padded_sequence(x, n).data.sum()",
        "class Batch:\n    def __init__(self, x):\n        self.data = x\ndef f(batch):\n    return batch.data.size(0)",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)


def test_a_new_tensor_is_moved_and_filled_directly():
    rule.assert_rewrites(
        "word = Variable(torch.zeros(1).long())\nword.data = word.data.cuda()\nword.data.fill_(3)",
        "word = Variable(torch.zeros(1).long())\nword = word.cuda()\nword.fill_(3)",
    )


def test_a_step_by_hand():
    start = "w = Variable(torch.ones(2), requires_grad=True)\nfor _ in range(2):\n    (w * w).sum().backward()\n"
    rule.assert_rewrites(start + "    w.data -= w.grad.data", start + "    with torch.no_grad():\n        w -= w.grad")
    rule.assert_leaves("w = Variable(torch.ones(2))\ndef reset():\n    w.data *= 0\nreset()")
