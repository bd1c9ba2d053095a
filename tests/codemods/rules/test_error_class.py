from tests.codemods.rules.alone import Alone

rule = Alone("error-class")
RELIES = """
    try:
        torch.rand(2, 2).sum(2)
    except RuntimeError:
        pass
"""
LOOK_ALIKE = """
    try:
        torch.rand(2).view(3)
    except RuntimeError:
        pass
"""


def test_after_a_run(tmp_path):
    traced = rule.after_running([RELIES, LOOK_ALIKE], tmp_path)
    traced.assert_reports(RELIES, "review", "this raised RuntimeError, and raises IndexError today")
    traced.assert_leaves(LOOK_ALIKE)


def test_left_alone():
    rule.assert_leaves("try:\n    torch.rand(2).size(0)\nexcept RuntimeError:\n    pass")
