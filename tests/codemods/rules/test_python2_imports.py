from tests.codemods.rules.alone import Alone

rule = Alone("python2-imports")


def test_rewritten():
    rule.assert_rewrites(
        "from Queue import Queue",
        "from queue import Queue",
    )


def test_left_alone():
    rule.assert_leaves("import pickle, queue")
