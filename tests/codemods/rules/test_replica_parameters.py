from tests.codemods.rules.alone import Alone

rule = Alone("replica-parameters")


def test_rewritten():
    rule.assert_rewrites(
        """
        class Net(nn.Linear):
            def forward(self, x):
                return next(self.parameters()).data.new(2)
        net = nn.DataParallel(Net(2, 2))
        """,
        """
        <replica_named_parameters>
        <replica_parameters>
        class Net(nn.Linear):
            def forward(self, x):
                return next(replica_parameters(self)).data.new(2)
        net = nn.DataParallel(Net(2, 2))
        """,
    )


def test_left_alone():
    rule.assert_leaves(
        "class Net(nn.Linear):\n    def forward(self, x):\n        return next(self.parameters()).data.new(2)\nnet = Net(2, 2)"
    )
