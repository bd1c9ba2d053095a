from tests.codemods.rules.alone import Alone

rule = Alone("rnn-flags")


def test_rewritten():
    rule.assert_rewrites(
        "rnn = nn.LSTM(2, 3, bias=0)",
        "rnn = nn.LSTM(2, 3, bias=False)",
    )


def test_left_alone():
    rule.assert_leaves("nn.GRU(2, 3, 1, batch_first=True)")
