from tests.codemods.rules.alone import Alone

rule = Alone("data-swap")
RELIES = """
    w = nn.Parameter(torch.ones(2))
    loss = w.pow(2).sum()
    w.data = w.data * 3
    loss.backward()
"""
LOOK_ALIKE = """
    w = nn.Parameter(torch.ones(2))
    w.pow(2).sum().backward()
    w.data = w.data * 3
"""


def test_after_a_run(tmp_path):
    traced = rule.after_running([RELIES, LOOK_ALIKE], tmp_path)
    traced.assert_reports(RELIES, "review", "a later backward pass used the values from before this assignment")
    traced.assert_leaves(LOOK_ALIKE)


def test_left_alone():
    rule.assert_leaves("x = Variable(torch.rand(2)); x.data = torch.rand(2)")
