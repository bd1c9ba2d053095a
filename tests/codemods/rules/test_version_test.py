import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("version-test")


def test_reported():
    rule.assert_reports(
        """
        if torch.__version__ == '0.3.1':
            pass
        """,
        "review",
        "this test of the version can go the other way today",
    )


@pytest.mark.parametrize("code", ["print(torch.__version__)", "ok = np.__version__ > '1'"])
def test_left_alone(code):
    rule.assert_leaves(code)
