from tests.codemods.rules.alone import Alone

rule = Alone("tensorboardx")


def test_rewritten():
    rule.assert_rewrites(
        """
        from tensorboardX import SummaryWriter
        SummaryWriter().add_image('a', np.zeros((8, 8, 3)), 0)
        """,
        """
        from tensorboardX import SummaryWriter
        <channels_first>
        SummaryWriter().add_image('a', channels_first(np.zeros((8, 8, 3))), 0)
        """,
    )


def test_left_alone():
    rule.assert_leaves("from tensorboardX import SummaryWriter\nSummaryWriter().add_scalar('a', 1, 0)")
