import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("torch-internals")


def test_rewritten():
    rule.assert_rewrites(
        """
        from torch._six import string_classes
        is_text = isinstance('a', string_classes)
        """,
        """
        string_classes = (str, bytes)
        is_text = isinstance('a', string_classes)
        """,
    )


@pytest.mark.parametrize("code", ["from six import PY2", "from torch.utils.data.dataloader import default_collate"])
def test_left_alone(code):
    rule.assert_leaves(code)
