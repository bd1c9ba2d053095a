from tests.codemods.rules.alone import Alone

rule = Alone("saved-tensor-write")


def test_rewritten():
    rule.assert_rewrites(
        """
        mask, w = torch.ones(3), Variable(torch.rand(3), requires_grad=True)
        loss = (w * Variable(mask)).sum()
        mask.zero_()
        loss.backward()
        """,
        """
        mask, w = torch.ones(3), Variable(torch.rand(3), requires_grad=True)
        loss = (w * Variable(mask)).sum()
        mask.data.zero_()
        loss.backward()
        """,
    )


def test_left_alone():
    rule.assert_leaves("m = torch.rand(4, 3); m[0] = 1")
