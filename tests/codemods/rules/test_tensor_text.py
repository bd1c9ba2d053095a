from tests.codemods.rules.alone import Alone

rule = Alone("tensor-text")
RELIES = "lines = repr(torch.ones(2, 2)).splitlines()"
LOOK_ALIKE = "words = str(np.ones(2)).split()"


def test_after_a_run(tmp_path):
    traced = rule.after_running([RELIES, LOOK_ALIKE], tmp_path)
    traced.assert_reports(RELIES, "review", "this takes the text of a tensor apart, which is another today")
    traced.assert_leaves(LOOK_ALIKE)


def test_left_alone():
    rule.assert_leaves("str(np.zeros(2)).split()")
