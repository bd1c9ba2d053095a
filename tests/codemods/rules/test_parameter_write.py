from tests.codemods.rules.alone import Alone

rule = Alone("parameter-write")
RELIES = "nn.Embedding(3, 2).weight[1].fill_(1)"
LOOK_ALIKE = "nn.Embedding(3, 2).weight.data[1].fill_(1)"


def test_after_a_run(tmp_path):
    traced = rule.after_running([RELIES, LOOK_ALIKE], tmp_path)
    traced.assert_rewrites(RELIES, "nn.Embedding(3, 2).weight.data[1].fill_(1)")
    traced.assert_leaves(LOOK_ALIKE)


def test_left_alone():
    rule.assert_leaves("with torch.no_grad():\n    nn.Linear(1, 1).weight[0] = 0")
