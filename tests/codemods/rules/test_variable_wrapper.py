from tests.codemods.rules.alone import Alone

rule = Alone("variable-wrapper")


def test_left_alone():
    rule.assert_leaves("def Variable(x):\n    return x\nVariable(1)")
