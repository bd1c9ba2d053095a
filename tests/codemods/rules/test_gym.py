from tests.codemods.rules.alone import Alone
from tests.support import migrated

rule = Alone("gym")


def test_reported():
    rule.assert_reports(
        """
        import gym
        env = gym.make('a')
        env.seed(1)
        """,
        "review",
        "from gym 0.26 on, seed is gone, in favour of reset(seed=...)",
    )


def test_left_alone():
    rule.assert_leaves("def play(env):\n    state, reward, done, info = env.step(0)")


def test_gyms_breaks_are_one_review():
    result = migrated(
        "import gym\nenv = gym.make('a')\nenv.seed(1)\nx = env.reset()\nx, reward, done, _ = env.step(0)", "0.4"
    )
    [message] = [finding.message for finding in result.findings if finding.status == "review"]
    assert all(name in message for name in ("seed", "reset", "step"))
