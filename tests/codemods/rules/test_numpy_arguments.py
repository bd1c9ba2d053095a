from tests.codemods.rules.alone import Alone

rule = Alone("numpy-arguments")


def test_rewritten():
    rule.assert_rewrites(
        "rows = np.vstack(map(np.ones, [2, 2]))",
        "rows = np.vstack(list(map(np.ones, [2, 2])))",
    )


def test_left_alone():
    rule.assert_leaves("rows = np.stack([np.ones(2) * i for i in range(3)])")
