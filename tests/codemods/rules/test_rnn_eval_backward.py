from tests.codemods.rules.alone import Alone

rule = Alone("rnn-eval-backward")


def test_rewritten():
    rule.assert_rewrites(
        """
        lstm = nn.LSTM(2, 2).cuda()
        lstm.eval()
        out, _ = lstm(Variable(torch.ones(3, 1, 2).cuda()))
        out.sum().backward()
        """,
        """
        <with_backward>
        lstm = nn.LSTM(2, 2).cuda()
        lstm.eval()
        out, _ = with_backward(lstm)(Variable(torch.ones(3, 1, 2).cuda()))
        out.sum().backward()
        """,
    )


def test_left_alone():
    rule.assert_leaves("lstm = nn.LSTM(2, 2).cuda()\nlstm.eval()\nout, _ = lstm(Variable(torch.ones(3, 1, 2).cuda()))")
