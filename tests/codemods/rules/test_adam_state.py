from tests.codemods.rules.alone import Alone

rule = Alone("adam-state")


def test_rewritten():
    rule.assert_rewrites(
        """
        class Shared(torch.optim.Adam):
            def share(self, weight):
                state = self.state[weight]
                state['step'] = 0
        """,
        """
        class Shared(torch.optim.Adam):
            def share(self, weight):
                state = self.state[weight]
                state['step'] = torch.tensor(0.0)
        """,
    )


def test_left_alone():
    rule.assert_leaves("progress = {}; progress['step'] = 0")
