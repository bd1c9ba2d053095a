from tests.codemods.rules.alone import Alone

rule = Alone("variable-gradient")
RELIES = """
    y = Variable(torch.rand(2), requires_grad=True).sigmoid()
    for _ in range(2):
        y.backward(Variable(torch.ones(2)))
"""
LOOK_ALIKE = "Variable(torch.rand(2), requires_grad=True).exp().backward(Variable(torch.ones(2)))"


def test_after_a_run(tmp_path):
    traced = rule.after_running([RELIES, LOOK_ALIKE], tmp_path)
    traced.assert_rewrites(
        RELIES,
        """
        y = Variable(torch.rand(2), requires_grad=True).sigmoid()
        for _ in range(2):
            y.backward(Variable(torch.ones(2)), retain_graph=True)
        """,
    )
    traced.assert_leaves(LOOK_ALIKE)


def test_left_alone():
    rule.assert_leaves("Variable(torch.rand(2), requires_grad=True).backward(Variable(torch.ones(2)))")
