from textwrap import dedent

from ...entry import Behaviour, ReportedBehaviour

RELEASE_NOTES = "https://github.com/pytorch/pytorch/releases/tag/v{}"
IMPORTS = "import torch\nfrom torch import nn\nfrom torch.autograd import Variable\n"
MATRICES = "a, wide, b = torch.Tensor([[4, 1], [1, 3]]), torch.Tensor([[1, 2, 3], [4, 5, 7]]), torch.Tensor([1, 2])\n"
LINEAR_ALGEBRA = {
    "potrs took a vector": "r = [torch.potrs(x, torch.potrf(a)).tolist() for x in (b, a)] + [b.potrs(a.potrf()).size(1)]",
    "gesv and trtrs took a vector": "r = [torch.gesv(b, a)[0].tolist(), torch.trtrs(b, a, False, True)[0].tolist()]",
    "gels took a wide matrix": "r = [[part.tolist() for part in torch.gels(b, each)] for each in (wide, a)]",
    "btrifact reported into a tensor": """
        info = torch.IntTensor()
        factors, pivots = torch.stack([a, a * 0]).btrifact(info=info)
        r = [info.tolist(), factors[0].tolist()]
    """,
    "potrf read one triangle, and gave the gradient to one": """
        r = []
        for upper in (True, False):
            x = Variable(torch.Tensor([[4, 1], [2, 3]]), requires_grad=True)
            factor = torch.potrf(x, upper)
            (factor * Variable(a)).sum().backward()
            r.append([factor.data.tolist(), x.grad.data.tolist()])
    """,
}


def _program(*parts: str) -> str:
    return IMPORTS + "".join(map(dedent, parts))


ENTRIES = (
    *(
        Behaviour(
            name=name,
            rule="linalg",
            changed_in="1.2",
            link=RELEASE_NOTES.format("1.2.0"),
            example=_program(MATRICES, example),
        )
        for name, example in LINEAR_ALGEBRA.items()
    ),
    Behaviour(
        name="a write through .data reached a sparse tensor",
        rule="sparse-data-write",
        changed_in="1.2",
        link=RELEASE_NOTES.format("1.2.0"),
        example=_program("""
                table = nn.Embedding(3, 1, sparse=True)
                r = []
                for row in (0, 1, 1):
                    (table(Variable(torch.LongTensor([row]))) * 1).sum().backward()
                    table.weight.grad.data.add_(table.weight.grad.data.clone()).mul_(3)
                    r.append(table.weight.grad.data.to_dense().tolist())
                    table.weight.grad.data.zero_()
            """),
    ),
    ReportedBehaviour(
        name="a sparse gradient of one number was not lost",
        rule="other-difference",
        changed_in="2.14 or earlier",
        link="https://docs.pytorch.org/docs/stable/sparse.html",
        needs_run=True,
        example=_program("""
                biases = nn.Embedding(2, 1, sparse=True)
                biases(Variable(torch.LongTensor([1]))).sum().backward()
                r = biases.weight.grad.data.to_dense().tolist()
            """),
    ),
    ReportedBehaviour(
        name=".data was one object",
        rule="other-difference",
        changed_in="0.4.0",
        link=RELEASE_NOTES.format("0.4.0"),
        eras=("0.3",),
        example=_program("""
                first, second = nn.Linear(2, 2), nn.Linear(2, 2)
                second.weight = first.weight
                before = first.bias.data
                first.bias.data = second.bias.data
                r = [first.weight.data is second.weight.data, first.bias.data is before, first.bias.data is second.bias.data]
                r.append(len({id(p.data) for p in (first.weight, second.weight, first.bias)}))
            """),
    ),
    ReportedBehaviour(
        name="a backward hook of Linear saw the bias expanded",
        rule="backward-hook",
        changed_in="1.0",
        link="https://docs.pytorch.org/docs/stable/generated/torch.nn.Module.html",
        example=_program("""
                r = []
                def double(module, grad_input, grad_output):
                    r.append([list(each.size()) for each in grad_input])
                    return tuple(each * 2 for each in grad_input)
                for shape in ((5, 3), (1, 3), (2, 5, 3), (3,)):
                    layer = nn.Linear(3, 4)
                    layer.register_backward_hook(double)
                    layer(Variable(torch.ones(*shape), requires_grad=True)).sum().backward()
                    r.append([layer.bias.grad.data.tolist(), layer.weight.grad.data.tolist()])
            """),
    ),
    ReportedBehaviour(
        name="a test for a later name failed",
        rule="version-test",
        changed_in="0.4.0",
        link=RELEASE_NOTES.format("0.4.0"),
        eras=("0.3",),
        example=_program("""
                x = torch.ones(1)
                r = [hasattr(torch, name) for name in ('no_grad', 'sum', 'gesv', 'tensor', 'nothing')]
                r += [hasattr(each, 'to') for each in (x, Variable(x), Variable, torch.Tensor, nn.Module, nn.ReLU())]
                r += [hasattr(torch, 'device'), getattr(nn, 'LayerNorm', None), 'where' in dir(torch), 'cat' in dir(torch)]
                try:
                    r.append(x.item())
                except AttributeError:
                    r.append('no item')
                try:
                    from torch.nn.init import constant_
                except ImportError:
                    r.append('no constant_')
                try:
                    import torch.utils.checkpoint
                except:
                    r.append('no checkpoint')
            """),
    ),
    Behaviour(
        name="an array of one element was a number",
        rule="array-number",
        changed_in="NumPy 2.4",
        link="https://numpy.org/doc/stable/release/1.25.0-notes.html",
        needs_run=True,
        example=_program("""
                import math
                import numpy as np
                scores, table = Variable(torch.Tensor([1, 4, 2])), np.zeros(1)
                first, kept = scores.data[:1].numpy(), [scores.sum().data.numpy()]
                table[0] = first
                r = [float(scores.sum().data.numpy()), int(scores.data.max(0)[1].numpy()), float(kept[0]), table.tolist()]
                r += ['%s %.1f%% %d' % (first, scores.mean().data.numpy(), first), math.sqrt(first * 4)]
            """),
    ),
)
