import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("distributed")


def test_rewritten():
    rule.assert_rewrites(
        """
        def options(parser):
            parser.add_argument("--local_rank", default=0)
        """,
        """
        def options(parser):
            parser.add_argument("--local_rank", "--local-rank", default=0)
        """,
    )


@pytest.mark.parametrize(
    "code", ["parser.add_argument('--rank')", "parser.add_argument('--local_rank', '--local-rank')"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
