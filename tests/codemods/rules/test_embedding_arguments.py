import pytest

from tests.codemods.rules.alone import Alone

rule = Alone("embedding-arguments")


def test_rewritten():
    rule.assert_rewrites(
        "rows = F.embedding(Variable(torch.LongTensor([1])), Variable(torch.rand(2, 3)), 1.0, 2)",
        "rows = F.embedding(Variable(torch.LongTensor([1])), Variable(torch.rand(2, 3)), max_norm=1.0, norm_type=2)",
    )


@pytest.mark.parametrize(
    "code", ["nn.Embedding(5, 2, padding_idx=0)", "m = torch.rand(4, 3); F.embedding(torch.LongTensor([1]), m)"]
)
def test_left_alone(code):
    rule.assert_leaves(code)
