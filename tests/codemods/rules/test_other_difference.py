from tests.codemods.rules.alone import Alone

rule = Alone("other-difference")


def test_reported():
    rule.assert_reports(
        """
        levels = torch.ByteTensor([1, 2])
        levels[1] = 300
        """,
        "review",
        "this wrapped around to fit a byte, and raises today",
    )


def test_left_alone():
    rule.assert_leaves("torch.ByteTensor([1])[0] = 255")
