import pytest

from tests.codemods.rules.alone import Alone, assert_no_rule_minds

rule = Alone("h5py")


def test_rewritten():
    rule.assert_rewrites(
        """
        import h5py
        with h5py.File('a', 'r') as file:
            x = file['x'].value
        """,
        """
        import h5py
        with h5py.File('a', 'r') as file:
            x = file['x'][()]
        """,
    )


@pytest.mark.parametrize(
    "code", ["import h5py\ndef f(node): return node.value", "import h5py\nx = h5py.File('a')['x'][:]"]
)
def test_left_alone_by_every_rule(code):
    assert_no_rule_minds(code)
