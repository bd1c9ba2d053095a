from tests.codemods.rules.alone import Alone

rule = Alone("state-dict-shape")
RELIES = """
    conv = nn.Conv2d(2, 1, 1, bias=False)
    conv.load_state_dict({'weight': torch.rand(1, 2)})
"""
LOOK_ALIKE = """
    conv = nn.Conv2d(2, 1, 1)
    conv.load_state_dict(conv.state_dict())
"""


def test_after_a_run(tmp_path):
    traced = rule.after_running([RELIES, LOOK_ALIKE], tmp_path)
    traced.assert_rewrites(
        RELIES,
        """
        <shaped_for>
        conv = nn.Conv2d(2, 1, 1, bias=False)
        conv.load_state_dict(shaped_for(conv, {'weight': torch.rand(1, 2)}))
        """,
    )
    traced.assert_leaves(LOOK_ALIKE)


def test_left_alone():
    rule.assert_leaves("layer = nn.Linear(2, 2); layer.load_state_dict(layer.state_dict())")
