import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("volatile")


@pytest.mark.parametrize(
    "code", ["class Option:\n    def __init__(self):\n        self.volatile = True", "dict(volatile=True)"]
)
def test_left_alone(code):
    rule.assert_leaves(code)


NET = "net = nn.Linear(2, 1)\n"


def test_a_function_that_only_evaluates_is_decorated():
    body = "def score(batches):\n    total = 0\n    for x in batches:\n        out = net(Variable(x%s))\n        total += out.data.sum()\n    return total"
    rule.assert_rewrites(NET + body % ", volatile=True", NET + "@torch.no_grad()\n" + body % "")


def test_a_loop_beside_training_gets_one_block():
    rule.assert_rewrites(
        """
        def epoch(net, head, batches):
            net(Variable(torch.ones(2))).sum().backward()
            for x in batches:
                hidden = net(Variable(x, volatile=True))
                print(hidden.size())
                out = head(hidden)
        epoch(nn.Linear(2, 2), nn.Linear(2, 2), [torch.ones(2)])
        """,
        """
        def epoch(net, head, batches):
            net(Variable(torch.ones(2))).sum().backward()
            with torch.no_grad():
                for x in batches:
                    hidden = net(Variable(x))
                    print(hidden.size())
                    out = head(hidden)
        epoch(nn.Linear(2, 2), nn.Linear(2, 2), [torch.ones(2)])
        """,
    )


@pytest.mark.parametrize(
    "rest",
    [
        "    return net(Variable(x)), target\nloss, _ = both(torch.ones(2))\nloss.backward()",
        "    yield target\n    yield net(Variable(x))",
        "    net(Variable(x)).backward()",
    ],
)
def test_what_needs_its_graph_stays_outside(rest):
    start = NET + "def both(x):\n"
    rule.assert_rewrites(
        start + "    target = net(Variable(x, volatile=True))\n" + rest,
        start + "    with torch.no_grad():\n        target = net(Variable(x))\n" + rest,
    )
