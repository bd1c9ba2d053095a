from tests.codemods.rules.alone import Alone

rule = Alone("dropout-copy")
RELIES = """
    x = Variable(torch.ones(3))
    y = F.dropout(x, 0.5, False)
    y.mul_(2)
"""
LOOK_ALIKE = """
    x = Variable(torch.ones(3))
    y = F.dropout(x, 0.5, False) * 2
"""


def test_after_a_run(tmp_path):
    traced = rule.after_running([RELIES, LOOK_ALIKE], tmp_path)
    traced.assert_rewrites(
        RELIES,
        """
        x = Variable(torch.ones(3))
        y = F.dropout(x.clone(), 0.5, False)
        y.mul_(2)
        """,
    )
    traced.assert_leaves(LOOK_ALIKE)


def test_left_alone():
    rule.assert_leaves("y = F.dropout(Variable(torch.rand(2)), training=False) + 1")
