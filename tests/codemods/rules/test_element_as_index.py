import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("element-as-index")


def test_rewritten():
    rule.assert_rewrites(
        """
        table, ids = Variable(torch.rand(4, 3)), Variable(torch.LongTensor([2, 0]))
        last = table[ids[-1]]
        """,
        """
        table, ids = Variable(torch.rand(4, 3)), Variable(torch.LongTensor([2, 0]))
        last = table[ids[-1].view(1)]
        """,
    )


@pytest.mark.parametrize(
    "code",
    [
        "m = torch.rand(4, 3); m[torch.LongTensor([2, 0])[0]]",
        "v = Variable(torch.rand(3)); v[Variable(torch.LongTensor([1]))[0]]",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)
