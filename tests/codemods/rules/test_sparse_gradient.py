from tests.codemods.rules.alone import Alone

rule = Alone("sparse-gradient")


def test_rewritten():
    rule.assert_rewrites(
        """
        w = nn.Parameter(torch.rand(1))
        graph = torch.sparse_coo_tensor(torch.LongTensor([[0]]), w * 2)
        """,
        """
        w = nn.Parameter(torch.rand(1))
        graph = torch.sparse_coo_tensor(torch.LongTensor([[0]]), (w * 2).detach())
        """,
    )


def test_left_alone():
    rule.assert_leaves("torch.sparse_coo_tensor(torch.LongTensor([[0]]), torch.rand(1))")
