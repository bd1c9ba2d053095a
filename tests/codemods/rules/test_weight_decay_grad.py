from tests.codemods.rules.alone import Alone

rule = Alone("weight-decay-grad")
RELIES = """
    w = nn.Parameter(torch.ones(2))
    sgd = torch.optim.SGD([w], lr=0.1, weight_decay=0.5)
    for _ in range(2):
        w.sum().backward()
        sgd.step()
"""
LOOK_ALIKE = """
    w = nn.Parameter(torch.ones(2))
    sgd = torch.optim.SGD([w], lr=0.1, weight_decay=0.5)
    for _ in range(2):
        sgd.zero_grad()
        w.sum().backward()
        sgd.step()
"""


def test_after_a_run(tmp_path):
    traced = rule.after_running([RELIES, LOOK_ALIKE], tmp_path)
    traced.assert_reports(
        RELIES, "review", "this step added the weight decay into .grad, which is used again before it is zeroed"
    )
    traced.assert_leaves(LOOK_ALIKE)


def test_left_alone():
    rule.assert_leaves("torch.optim.SGD([], 0.1, weight_decay=0.1).step()")
