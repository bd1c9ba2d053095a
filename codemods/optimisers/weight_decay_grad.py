from migrate.rewrite import Rule

rule = Rule(
    "weight-decay-grad",
    "Report a gradient that is used after SGD added weight decay to it",
    why="""SGD added the weight decay into `.grad`, where it stayed after the step. Today `.grad` is left alone, which
    matters if it is read, or stepped again, before `zero_grad`. It takes `--run` to find this.""",
    before="""
        layer = nn.Linear(2, 1)
        layer(Variable(torch.rand(3, 2))).sum().backward()
        torch.optim.SGD(layer.parameters(), lr=0.1, weight_decay=0.1).step()
        logged = layer.weight.grad
    """,
    needs_run=True,
)
