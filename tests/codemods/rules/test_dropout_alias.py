from tests.codemods.rules.alone import Alone

rule = Alone("dropout-alias")


def test_rewritten():
    rule.assert_rewrites(
        """
        def drop(rnn, raw):
            weight = F.dropout(raw, training=rnn.training)
            setattr(rnn, 'weight_hh_l0', weight)
        """,
        """
        def drop(rnn, raw):
            weight = F.dropout(raw, training=rnn.training).clone()
            setattr(rnn, 'weight_hh_l0', weight)
        """,
    )


def test_left_alone():
    rule.assert_leaves("m = torch.rand(4, 3); y = F.dropout(m, 0.5, False)")
