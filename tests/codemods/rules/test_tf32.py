import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("tf32")


def test_rewritten():
    rule.assert_rewrites(
        "net = nn.Conv1d(3, 8, 3).cuda()",
        """
        torch.backends.cudnn.allow_tf32 = False  # full float32, as before
        net = nn.Conv1d(3, 8, 3).cuda()
        """,
    )


@pytest.mark.parametrize("code", ["net = nn.Conv2d(3, 8, 3)", "net = nn.Linear(3, 8).cuda()"])
def test_left_alone(code):
    rule.assert_leaves(code)
