from tests.codemods.rules.alone import Alone

rule = Alone("data-loader")


def test_rewritten():
    rule.assert_rewrites(
        """
        loader = torch.utils.data.DataLoader([1, 2])
        loader.batch_size = 2
        """,
        """
        loader = torch.utils.data.DataLoader([1, 2])
        object.__setattr__(loader, "batch_size", 2)
        """,
    )


def test_left_alone():
    rule.assert_leaves("loader = torch.utils.data.DataLoader([1, 2])\nloader.num_workers = 0")
