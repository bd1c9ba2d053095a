from tests.codemods.rules.alone import Alone
from tests.support import RULES, migrated

rule = Alone("adam-eps")


def test_rewritten():
    rule.assert_rewrites(
        """
        from torch.optim import Adam
        optimizer = Adam(nn.Linear(2, 1).parameters(), 0.1, (0.9, 0.99), 1e-4)
        """,
        """
        from torch.optim import Adam
        <with_old_eps>
        optimizer = with_old_eps(Adam(nn.Linear(2, 1).parameters(), 0.1, (0.9, 0.99), 1e-4))
        """,
    )


def test_left_alone():
    rule.assert_leaves("torch.optim.RMSprop([], eps=1e-3)")


def test_selecting_adam_eps_includes_the_default():
    code = "optimizer = torch.optim.Adam(nn.Linear(2, 1).parameters())"
    family = [rule for rule in RULES.values() if "adam-eps" in rule.names]
    assert "with_old_eps(torch" in migrated(code, rules=family).body and "with_old_eps" not in migrated(code).body
