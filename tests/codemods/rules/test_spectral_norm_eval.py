from tests.codemods.rules.alone import Alone

rule = Alone("spectral-norm-eval")
RELIES = """
    conv, x = nn.utils.spectral_norm(nn.Conv1d(2, 2, 1)), torch.rand(1, 2, 3)
    conv(x).sum().backward()
    torch.optim.SGD(conv.parameters(), lr=1).step()
    conv.eval()
    y = conv(x)
"""
LOOK_ALIKE = "y = nn.utils.spectral_norm(nn.Linear(2, 2))(torch.rand(3, 2))"


def test_after_a_run(tmp_path):
    traced = rule.after_running([RELIES, LOOK_ALIKE], tmp_path)
    traced.assert_reports(RELIES, "review", "evaluation reused the weight of the last training pass")
    traced.assert_leaves(LOOK_ALIKE)


def test_left_alone():
    rule.assert_leaves("nn.utils.spectral_norm(nn.Linear(2, 2))")
