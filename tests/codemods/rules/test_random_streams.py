from tests.codemods.rules.alone import Alone

rule = Alone("random-streams")


def test_reported():
    rule.assert_reports(
        """
        def seed(number):
            torch.manual_seed(number)
        """,
        "note",
        "the same seed gives other random numbers today",
    )


def test_left_alone():
    rule.assert_leaves("np.random.seed(0)")
