import pytest

from tests.codemods.rules.alone import Alone, assert_no_rule_minds

rule = Alone("removed-stdlib")


def test_rewritten():
    rule.assert_rewrites(
        """
        import time
        start = time.clock()
        """,
        """
        import time
        start = time.process_time()
        """,
    )


@pytest.mark.parametrize(
    "code",
    [
        "import random\nx = random.sample(range(9), 2), random.randint(0, 9)",
        "def rows(reader):\n    next(reader)\n    yield from reader",
    ],
)
def test_left_alone_by_every_rule(code):
    assert_no_rule_minds(code)
