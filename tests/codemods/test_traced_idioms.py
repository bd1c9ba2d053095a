"""Code whose values the source does not show. A traced migration keeps the result, or says what the run relied on."""

from textwrap import dedent

import pytest

from tests.codemods.recordings import agree, evaluate
from tests.codemods.traced import trace_snippets

pytestmark = pytest.mark.filterwarnings("ignore")
# Inference cannot look into `hidden`.
HEADER = """\
import operator
def hidden(value): return operator.itemgetter(0)([value])
def leaf(*values): return Variable(torch.Tensor(list(values)), requires_grad=True)
"""

# Each needs an edit.
EDITED = {
    "0.3": {
        "scalar or vector, to NumPy": """
            def rate(hits, per_column):
                return torch.mean(hits, dim=0) * 100.0 if per_column else torch.mean(hits) * 100.0
            hits = Variable(torch.Tensor([[1, 0], [1, 1]]))
            r = [['%.0f' % v for v in rate(hits, hidden(flag)).data.cpu().numpy()] for flag in (False, True)]
        """,
        "scalar or vector, its length": "r = [len(hidden(x)) for x in (leaf(1, 2).sum(), leaf(1, 2))]",
        "scalar or vector, its shape": "r = [hidden(x).shape[0] for x in (leaf(1, 2).sum(), leaf(1, 2))]",
        "scalar or vector, looped over": "r = [[e * 2 for e in hidden(x)] for x in (leaf(1, 2).sum(), leaf(1, 2))]",
        "scalar or matrix, indexed": "r = [hidden(x)[0] for x in (leaf(1, 2).sum(), leaf([1, 2]))]",
        "scalar that expands": "r = hidden(leaf(1, 2).sum()).unsqueeze(1).expand(1, 3)",
        "scalar that repeats": "r = hidden(leaf(1, 2).sum()).transpose(0, 0).index_select(0, Variable(torch.LongTensor([0, 0]))).unsqueeze(1)",
        "scalar into a layer": "r = hidden(nn.Embedding(3, 2))(hidden(Variable(torch.LongTensor([2, 1])))[0]) * 0",
        "integers or a number, divided": "r = [hidden(x) / 2 for x in (torch.LongTensor([7]), 7)]",
        "a scalar from a file": """
            import io
            file = io.BytesIO()
            torch.save([leaf(1, 2).sum().data, torch.ones(2) > 0], file)
            best, mask = torch.load(io.BytesIO(file.getvalue()))
            r = best[0], mask + mask
        """,
        "a scalar as a Parameter": "r = nn.Parameter(hidden(leaf(1, 2).sum().data)).size(0)",
        "the gradient of a scalar": "s = hidden(leaf(1, 2).sum())\nr = torch.autograd.grad(s * 2, s)[0].data[0]",
        "the gradient of a scalar, in a Function": """
            class Squared(torch.autograd.Function):
                @staticmethod
                def forward(ctx, x):
                    return x.clone()
                @staticmethod
                def backward(ctx, grad):
                    return grad * grad.data[0]
            x = leaf(1, 2)
            (Squared.apply(x.sum()) * 3).backward()
            r = x.grad
        """,
        "a flag that goes through an unknown model": """
            def run(net, head, evaluation):
                x = Variable(torch.ones(1, 1, 2), volatile=evaluation)
                output, state = net(x)
                score = head(output)
                return score.requires_grad
            net, head = hidden(nn.GRU(2, 2)), hidden(nn.Linear(2, 1))
            r = [run(net, head, flag) for flag in hidden([False, True])]
        """,
        "a mask as text": "r = str(hidden(torch.Tensor([1, 3]) > 2).tolist())",
        "idle dropout before an activation in place": """
            x = Variable(torch.Tensor([-1, 1]))
            r = nn.Sequential(nn.Dropout(), nn.ReLU(True)).eval()(x) + x
        """,
        "scalars in a cat": "r = torch.cat(hidden([leaf(1, 2).sum(), leaf(3, 4)]))",
        "scalars in a stack": "r = torch.stack(hidden([leaf(1, 2).sum(), leaf(3, 4).sum()]), 1)",
        "a sampled action": """
            action = torch.distributions.Categorical(Variable(torch.Tensor([0, 1]))).sample()
            r = action.data[0], action.unsqueeze(1).size(1)
        """,
        "one hit": "hits = hidden(torch.Tensor([0, 1]).nonzero()).squeeze()\nr = len(hits), torch.eye(2)[hits]",
        "numbers as keys": "r = len({label for label in hidden(torch.LongTensor([1, 1, 2]))})",
        "numbers counted": "import collections\nr = len(collections.Counter(hidden(torch.LongTensor([1, 1, 2]))))",
        "numbers joined": "r = ','.join(map(str, hidden(torch.LongTensor([1, 2]))))",
        "a chosen number": "import random\nr = str(random.choice(hidden(torch.LongTensor([2, 2]))))",
        "a product that was a number": "r = str(hidden(torch.ones(2)) @ hidden(torch.ones(2)))",
        "an initialiser that unwraps": """
            def ramp(weight, step=1):
                if isinstance(weight, Variable):
                    ramp(weight.data, step=step)
                    return weight
                return weight.copy_(torch.Tensor([1, 2]) * step)
            r = ramp(leaf(0, 0), 2), ramp(Variable(torch.zeros(2))), ramp(torch.zeros(2))
        """,
        "a converter that unwraps": """
            def to_array(x):
                if isinstance(x, Variable):
                    return to_array(x.data)
                return x.cpu().numpy()
            r = to_array(leaf(1, 2)), to_array(torch.ones(2))
        """,
        "a converter that asks for tensors first": """
            def to_array(x):
                if torch.is_tensor(x):
                    return x.numpy()
                elif isinstance(x, Variable):
                    return x.data.numpy()
                raise TypeError(type(x))
            r = to_array(leaf(1, 2)), to_array(torch.ones(2))
        """,
        "wrapping only tensors": """
            def double(x):
                if torch.is_tensor(x):
                    x = Variable(x)
                return x * 2
            w = leaf(1, 2)
            (double(w) + w).sum().backward()
            r = w.grad, double(torch.ones(2))
        """,
        "a focal loss": """
            x, t = leaf(0.5, -1), Variable(torch.Tensor([1, 0]))
            loss = F.binary_cross_entropy_with_logits(x, t, hidden((x.sigmoid() - t) ** 2), size_average=False)
            loss.backward()
            r = loss, x.grad
        """,
        "one gradient for all": "x = leaf([1], [2])\ny = hidden(x * 3)\ny.backward(torch.Tensor([-1]))\nr = x.grad",
        "t of three dimensions": "r = hidden(Variable(torch.arange(0., 6.).view(2, 3, 1))).t()",
        "an empty start of another dtype": "r = torch.cat([torch.Tensor(), hidden(torch.LongTensor([2 ** 40 + 1]))]).type()",
        "batch sizes": """
            packed = hidden(nn.utils.rnn.pack_padded_sequence(Variable(torch.ones(2, 2, 1)), [2, 1]))
            data, sizes = packed
            r = data, packed.batch_sizes + [0]
        """,
        "a packed sequence from a list": """
            packed = nn.utils.rnn.PackedSequence(Variable(torch.ones(3, 1)), [2, 1])
            r = nn.utils.rnn.pad_packed_sequence(packed)[0]
        """,
    },
    "0.4": {
        "the second of two divisions": "r = torch.LongTensor([7]) / 2 + hidden(torch.LongTensor([5])) / 2",
        "a mask as a number": "r = (hidden(torch.Tensor([1, 3]) > 2) ^ 1).neg()",
        "an element of a mask as text": "r = '{}'.format(hidden(torch.tensor(3) > 2).item())",
        "Adam on tiny gradients": """
            w = leaf(1, 2)
            optimizer = torch.optim.Adam([w], 0.1)
            (w.sum() * 1e-7).backward()
            optimizer.step()
            r = w
        """,
        "floor division of an alias": "a = b = torch.LongTensor([7, 9])\nb //= 2\nr = a, b",
        "the module of an optimiser": "r = torch.optim.sgd.SGD([leaf(1)], 0.5).defaults['lr']",
        "an int for batch_first": "r = nn.utils.rnn.pack_padded_sequence(torch.ones(2, 2, 1), [2, 1], batch_first=1).data",
        "a learnt weight in a layer": """
            x, w = leaf(0.5, -1), leaf(2, 3)
            nn.BCEWithLogitsLoss(weight=w, pos_weight=w * 2)(x, torch.Tensor([1, 0])).backward()
            r = x.grad, w.grad
        """,
        "a Function's forward, called directly": """
            class Overlap(torch.autograd.Function):
                def forward(self, a):
                    self.save_for_backward(a)
                    self.mark_non_differentiable()
                    return a * a
                def backward(self, grad):
                    return grad * self.saved_tensors[0]
            x, function = leaf(2, 3), Overlap()
            (function.forward(x) + Overlap()(x)).sum().backward()
            r = x.grad
        """,
        "a Function that uses itself": """
            class Twice(torch.autograd.Function):
                def forward(self, a):
                    return a * 2
                def backward(self, grad):
                    return self.forward(grad) + Twice()(grad)
            x = leaf(2, 3)
            Twice()(x).sum().backward()
            r = x.grad
        """,
    },
}

# The result is the same today, so there is nothing to say.
LEFT_ALONE = {
    "0.3": {
        "unwrapping": "def data(x): return x.data if isinstance(x, Variable) else x\nr = data(torch.ones(2)), data(leaf(1, 2))",
        "wrapping": """
            def twice(x):
                if not isinstance(x, Variable):
                    x = Variable(x)
                return x * 2
            r = twice(torch.ones(2)), twice(leaf(1, 2))
        """,
        "either kind": "r = [isinstance(x, Variable) or torch.is_tensor(x) for x in (torch.ones(2), leaf(1), 3)]",
        "either kind at once": "r = [isinstance(x, (Variable, torch.Tensor)) for x in (torch.ones(2), leaf(1), 3)]",
        "unwrapping, then converting": """
            def to_array(x):
                if isinstance(x, Variable):
                    x = x.data
                if torch.is_tensor(x):
                    x = x.numpy()
                return x
            r = to_array(leaf(1, 2)), to_array(torch.ones(2))
        """,
        "a test for a list": "r = [type(x) in (list, dict) or type(x).__module__ == 'numpy' for x in [torch.ones(2)]]",
        "a number in arithmetic": "x = hidden(torch.Tensor([1, 3]))\nr = x - x.mean()",
        "an element that goes back": "x = hidden(torch.Tensor([1, 3]))\nx[0] += 1\nr = x",
        "a size that makes a tensor": "x = hidden(leaf(1, 2).sum())\nr = torch.ones(x.size())",
        "an error that is caught either way": "try:\n    r = torch.ones(2).size(1)\nexcept Exception:\n    r = 0",
    },
    "0.4": {
        "an element of a mask, counted": "r = 0\nr += hidden(torch.tensor(3) > 2).item()",
        "the length of nothing": "r = hidden(torch.zeros(2).nonzero()).shape[0]",
        "a guarded import": "try:\n    from collections import Sized\nexcept ImportError:\n    from collections.abc import Sized\nr = 1",
        "the version, shown": "print('torch', torch.__version__)\nr = 1",
    },
}

# No edit is sure, so the review says this, about the line that is marked.
REVIEWED = {
    "0.3": {
        "is true for every tensor": """
            def learnt(x):
                if not isinstance(x, Variable):  # here
                    x = Variable(x, requires_grad=True)
                return x
            r = learnt(hidden(torch.ones(2))).requires_grad
        """,
        "took these arguments, and raises today": "x = torch.ByteTensor([1, 2])\nx[0] = 256  # here\nr = x",
        "linear upsampling aligned the corners": """
            known = nn.Upsample(scale_factor=2, mode='bilinear')
            unknown = hidden(nn.Upsample)(scale_factor=2, mode='bilinear')  # here
            r = unknown(known(Variable(torch.eye(2).view(1, 1, 2, 2))))
        """,
        "paired input and target": "r = hidden(nn.MSELoss())(leaf([1], [2]), Variable(torch.Tensor([1, 2])))  # here",
        "raises IndexError today": "try:\n    r = torch.ones(2).size(1)  # here\nexcept RuntimeError:\n    r = 0",
        "takes the text of a tensor apart": "r = str(torch.ones(2)).split()[0]  # here",
        "torch.enable_grad()": """
            class Inner(torch.autograd.Function):
                @staticmethod
                def forward(ctx, x):
                    inner = Variable(x, requires_grad=True)
                    (inner * inner).sum().backward()  # here
                    return inner.grad.data
            r = Inner.apply(leaf(1, 2))
        """,
        "a gradient of another shape": """
            class Flat(torch.autograd.Function):  # here
                @staticmethod
                def forward(ctx, x):
                    return x.view(-1) * 2
                @staticmethod
                def backward(ctx, grad):
                    return grad * 2
            x = leaf([1], [2])
            Flat.apply(x).sum().backward()
            r = x.grad
        """,
    },
    "0.4": {
        # Another rule's edit to the same call does not answer it.
        "clamp with min above max": "r = torch.arange(1, 4).clamp(4, 2) / 2  # here",
        "is no longer contiguous, so resize_": "r = (torch.eye(2, 3).t() * 2).resize_(6)  # here",
        "the step count in the state is an int": """
            w = leaf(1, 2)
            optimizer = torch.optim.Adam([w], 0.1)
            w.sum().backward()
            for restart in (0, 5):
                optimizer.step()  # here
                optimizer.state[w]['step'] = restart
            r = w
        """,
        "which counted as zeros": """
            class First(torch.autograd.Function):  # here
                def forward(self, x, y):
                    return x * y
                def backward(self, grad):
                    return grad, None
            y = leaf(2)
            First()(leaf(1), y).sum().backward()
            r = y.grad
        """,
        "no longer an attribute of torch.optim": "r = str(torch.optim.optimizer.required)  # here",
        # This is outside every expression.
        "can no longer be built and then called": """
            class Halve(torch.autograd.function.InplaceFunction):  # here
                def forward(self, x):
                    return x / 2
            class Double(torch.autograd.Function):
                def forward(self, x):
                    return x * 2
            r = Halve()(Double()(leaf(1)))
        """,
        "torch.__version__ is something else": "version = torch.__version__  # here\nr = version < '1'",
    },
}


def each_of(group):
    return pytest.mark.parametrize(("era", "name"), [(era, name) for era in group for name in group[era]])


@pytest.fixture(scope="module")
def traced(tmp_path_factory):
    found = {}
    for era in ("0.3", "0.4"):
        programs = EDITED[era] | LEFT_ALONE[era] | REVIEWED[era]
        texts = [HEADER + dedent(text).strip() for text in programs.values()]
        for name, each in zip(programs, trace_snippets(texts, era, tmp_path_factory.mktemp("traced")), strict=True):
            found[era, name] = each
    return found


@each_of(EDITED)
def test_edited(traced, era, name):
    program = traced[era, name]
    migrated = program.migrated()
    assert "error" not in program.result
    assert migrated.text != program.text and not migrated.rules("review")
    assert agree(program.result, evaluate(migrated.text)), migrated.text


@each_of(LEFT_ALONE)
def test_left_alone(traced, era, name):
    program = traced[era, name]
    assert program.differences and agree(program.result, evaluate(program.text))
    assert not program.migrated().findings


@each_of(REVIEWED)
def test_reviewed(traced, era, name):
    program = traced[era, name]
    migrated = program.migrated()
    assert "error" not in program.result and not agree(program.result, evaluate(migrated.text))
    [finding] = [finding for finding in migrated.findings if finding.status == "review"]
    assert name in finding.message and finding.source_line.endswith("# here")


def test_a_gradient_reaches_the_weight_of_a_loss(traced):
    """By the formula of 0.3.1's `binary_cross_entropy_with_logits`, in which the weight is one more factor."""
    formula = """
        x, t = leaf(0.5, -1), torch.Tensor([1, 0])
        top = (-x).clamp(min=0)
        loss = ((x - x * t + top + ((-top).exp() + (-x - top).exp()).log()) * (x.sigmoid() - t) ** 2).sum()
        loss.backward()
        r = loss, x.grad
    """
    assert agree(traced["0.3", "a focal loss"].result, evaluate(HEADER + dedent(formula)))
