import pytest

from tests.codemods.rules.alone import Alone
from tests.support import WITH_TIDYING, migrated

rule = Alone("chosen-device")
OPTIONS = "import argparse\nargs = argparse.ArgumentParser().parse_args()\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "def f(x, cuda):\n    if cuda:\n        x = x.cuda()\n    return x",
            'def f(x, cuda):\n    x = x.to("cuda" if cuda else "cpu")\n    return x',
        ),
        (
            "def f(x, y, gpu):\n    if gpu: x, y = x.cuda(), y.cuda(non_blocking=True)",
            'def f(x, y, gpu):\n    device = torch.device("cuda" if gpu else "cpu")\n    x, y = x.to(device), y.to(device, non_blocking=True)',
        ),
        (
            "def f(x):\n    z = torch.ones(1)\n    if x.is_cuda:\n        z = z.cuda()",
            "def f(x):\n    z = torch.ones(1)\n    z = z.to(x.device)",
        ),
        (
            "def f(x, cuda):\n    return x.cuda() if cuda else x",
            'def f(x, cuda):\n    return x.to("cuda" if cuda else "cpu")',
        ),
        (
            OPTIONS + "args.cuda = not args.no_cuda\ndef f(x):\n    if args.cuda:\n        x = x.cuda()\n    return x",
            OPTIONS + 'args.cuda = not args.no_cuda\ndevice = torch.device("cuda" if args.cuda else "cpu")\n'
            "def f(x):\n    x = x.to(device)\n    return x",
        ),
        (
            OPTIONS + "device = 3\nnet = nn.Linear(1, 1)\nif args.cuda:\n    net.cuda()\nelse:\n    net.cpu()",
            OPTIONS + 'torch_device = torch.device("cuda" if args.cuda else "cpu")\ndevice = 3\nnet = nn.Linear(1, 1)\nnet.to(torch_device)',
        ),
        (
            OPTIONS + "def off():\n    args.cuda = False\ndef f(x):\n    if args.cuda:\n        x = x.cuda()",
            OPTIONS + 'def off():\n    args.cuda = False\ndef f(x):\n    x = x.to("cuda" if args.cuda else "cpu")',
        ),
    ],
)  # fmt: skip
def test_rewritten(before, after):
    rule.assert_rewrites(before, after)


@pytest.mark.parametrize(
    "code",
    [
        "def f(x, cuda):\n    if cuda and x is not None:\n        x = x.cuda()",
        "def f(x, ngpu):\n    if ngpu > 1:\n        x = x.cuda()",
        "def f(x, cuda):\n    if cuda:\n        x = x.cuda().half()",
        "def f(x, cuda):\n    if cuda:\n        x = x.cuda(1)",
        "def f(x, cuda):\n    if cuda:  # why\n        x = x.cuda()",
        "def f(cuda):\n    net = torch.load('net.pt')\n    if cuda:\n        net.cuda()",
        "def f(x, cuda=False):\n    if cuda:\n        x = x.cuda()\nf(torch.ones(1).cuda())",
        "class Box:\n    def cuda(self):\n        pass\ndef f(cuda):\n    box = Box()\n    if cuda:\n        box.cuda()",
        "torch.set_default_tensor_type('torch.cuda.FloatTensor')\ndef f(x, cuda):\n    if cuda:\n        x = x.cuda()",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)


def test_no_device_is_defined_among_lines_that_another_edit_indents():
    code = (
        "def f(net, xs, y, gpu):\n    net(Variable(y)).backward()\n    for x in xs:\n"
        "        if gpu:\n            x = x.cuda()\n        if gpu:\n            y = y.cuda()\n            print(1)\n"
        "        out = net(Variable(x, volatile=True))\nf(nn.Linear(1, 1), [torch.ones(1)], torch.ones(1), 'cuda' in input())"
    )
    text = migrated(code, "0.3", WITH_TIDYING).text
    assert "with torch.no_grad():\n        for x in xs:\n            if gpu:" in text and "device" not in text


@pytest.mark.parametrize(
    ("made", "moved"),
    [
        ("extra = torch.ones(2)", "extra = extra.cuda()"),
        ("net.twin = nn.Linear(1, 1)", "net.twin.cuda()"),
        ("net = nn.DataParallel(net)", "net.module.cuda()"),
    ],
)
def test_what_exists_only_on_a_gpu_stays_under_its_flag(made, moved):
    rule.assert_leaves(
        f"use_cuda = torch.cuda.is_available()\nnet = nn.Linear(1, 1)\nif use_cuda:\n    {made}\nif use_cuda:\n    {moved}"
    )
