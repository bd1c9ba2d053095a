from tests.codemods.rules.alone import Alone

rule = Alone("step-before-backward")
RELIES = """
    net = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 1))
    sgd = torch.optim.SGD(net.parameters(), lr=0.1)
    y = net(Variable(torch.ones(1, 2)))
    y.sum().backward(retain_graph=True)
    sgd.step()
    y.mean().backward()
"""
LOOK_ALIKE = """
    net = nn.Linear(2, 1)
    sgd = torch.optim.SGD(net.parameters(), lr=0.1)
    for _ in range(2):
        net(Variable(torch.ones(1, 2))).sum().backward()
        sgd.step()
"""


def test_after_a_run(tmp_path):
    traced = rule.after_running([RELIES, LOOK_ALIKE], tmp_path)
    traced.assert_rewrites(
        RELIES,
        """
        <step_unseen>
        net = nn.Sequential(nn.Linear(2, 2), nn.Linear(2, 1))
        sgd = torch.optim.SGD(net.parameters(), lr=0.1)
        y = net(Variable(torch.ones(1, 2)))
        y.sum().backward(retain_graph=True)
        step_unseen(sgd)
        y.mean().backward()
        """,
    )
    traced.assert_leaves(LOOK_ALIKE)


def test_left_alone():
    rule.assert_leaves(
        "def step(loss, optimizer):\n    loss.backward(retain_graph=True)\n    loss.backward()\n    optimizer.step()"
    )
