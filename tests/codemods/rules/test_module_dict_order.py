from tests.codemods.rules.alone import Alone

rule = Alone("module-dict-order")
RELIES = "parts = nn.ModuleDict({'b': nn.ReLU(), 'a': nn.Tanh()})"
LOOK_ALIKE = "parts = nn.ModuleDict({'a': nn.ReLU(), 'b': nn.Tanh()})"


def test_after_a_run(tmp_path):
    traced = rule.after_running([RELIES, LOOK_ALIKE], tmp_path)
    traced.assert_reports(RELIES, "review", "a plain dict went in sorted by key, and keeps its own order today")
    traced.assert_leaves(LOOK_ALIKE)


def test_left_alone():
    rule.assert_leaves("nn.ModuleDict({'a': nn.ReLU()})")
