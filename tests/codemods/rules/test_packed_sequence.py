from tests.codemods.rules.alone import Alone

rule = Alone("packed-sequence")


def test_rewritten():
    rule.assert_rewrites(
        """
        packed = nn.utils.rnn.pack_padded_sequence(Variable(torch.rand(2, 2, 1)), [2, 1])
        data, sizes = packed
        """,
        """
        packed = nn.utils.rnn.pack_padded_sequence(Variable(torch.rand(2, 2, 1)), [2, 1])
        data, sizes = packed[:2]
        """,
    )


def test_left_alone():
    rule.assert_leaves(
        "m = torch.rand(4, 3); out, _ = nn.utils.rnn.pad_packed_sequence(nn.utils.rnn.pack_padded_sequence(m, [4, 2, 1]))"
    )
