from tests.codemods.rules.alone import Alone

rule = Alone("dataset-dtype")


def test_rewritten():
    rule.assert_rewrites(
        """
        x, y = torch.rand(4, 2), torch.ones(4)
        pairs = torch.utils.data.TensorDataset(x, y)
        """,
        """
        x, y = torch.rand(4, 2), torch.ones(4)
        pairs = torch.utils.data.TensorDataset(x, y.double())
        """,
    )


def test_left_alone():
    rule.assert_leaves("torch.utils.data.TensorDataset(torch.rand(4, 2), torch.LongTensor(4))")
