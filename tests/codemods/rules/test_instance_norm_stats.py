from tests.codemods.rules.alone import Alone

rule = Alone("instance-norm-stats")


def test_rewritten():
    rule.assert_rewrites(
        """
        net = nn.Sequential(nn.InstanceNorm1d(4, affine=True))
        net.load_state_dict(torch.load('net.pth'))
        """,
        """
        <without_unused_stats>
        net = nn.Sequential(nn.InstanceNorm1d(4, affine=True))
        net.load_state_dict(without_unused_stats(net, torch.load('net.pth')))
        """,
    )


def test_left_alone():
    rule.assert_leaves("nn.BatchNorm2d(2)")
