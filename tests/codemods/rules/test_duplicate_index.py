import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("duplicate-index")


def test_rewritten():
    rule.assert_rewrites(
        """
        slots = torch.zeros(3)
        slots[torch.LongTensor([0, 2, 0])] = torch.Tensor([1, 2, 3])
        """,
        """
        <assign_last_wins>
        slots = torch.zeros(3)
        assign_last_wins(slots, (torch.LongTensor([0, 2, 0]),), torch.Tensor([1, 2, 3]))
        """,
    )


@pytest.mark.parametrize(
    "code", ["m = torch.rand(4, 3); m[torch.LongTensor([1])] = 0", "m = torch.rand(4, 3); m[m > 0] = m[m > 0] * 2"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
