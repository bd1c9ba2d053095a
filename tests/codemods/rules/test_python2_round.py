from tests.codemods.rules.alone import Alone

rule = Alone("python2-round")


def test_rewritten():
    rule.assert_rewrites(
        """
        def width(n):
            return round(n * 1.5)
        """,
        """
        <python2_round>
        def width(n):
            return python2_round(n * 1.5)
        """,
    )


def test_left_alone():
    rule.assert_leaves("import numpy as np\nwidth = np.round(2.5)")
