"""What torch's base classes ask of a subclass, and what its layers ask of their input."""

from ...entry import Behaviour, ChangedDefault, Entry
from .shared import ONLY_0_4, change

CONVOLUTION = """
    from torch.nn.modules.conv import {bases}

    class Filter({bases}):
        def __init__(self):
            super(Filter, self).__init__(1, 1, (3, 3), (2, 2), (0, 0), (1, 1), {transposed}, (0, 0), 1, False)

        def forward(self, x, output_size=None):
            return {result}

    r = list(Filter()(Variable(torch.ones(1, 1, 3, 3)), (8, 7)).size())
"""
TRANSPOSED = CONVOLUTION.format(
    bases="_ConvTransposeMixin, _ConvNd",
    transposed=True,
    result="F.conv_transpose2d(x, self.weight, None, self.stride, 0, self._output_padding(x, output_size))",
)


def contract(name: str, version: str, example: str, covers: tuple[str, ...] = ()) -> Entry:
    return Behaviour(name=name, rule="base-class", covers=covers, **change(version, example))


ENTRIES = (
    contract(
        "Sampler took the data set",
        "2.10",
        """
        from torch.utils.data.sampler import Sampler

        class Backwards(Sampler):
            def __init__(self, rows):
                super(Backwards, self).__init__(rows)
                self.order = range(len(rows))[::-1]

        class First(Sampler):
            order = [0]

        r = [list(Backwards('abc').order), First('abc').order]
        """,
        covers=("torch.utils.data.*.Sampler(*)",),
    ),
    *(
        ChangedDefault(
            name=f"torch.nn.modules.conv.{base}",
            keyword="padding_mode",
            position=10,
            was="'zeros'",
            remark=f"{base} needs one more argument today, padding_mode",
            rule="base-class",
            **change("1.1", example),
        )
        for base, example in (
            ("_ConvNd", CONVOLUTION.format(bases="_ConvNd", transposed=False, result="F.conv2d(x, self.weight)")),
            ("_ConvTransposeMixin", TRANSPOSED),
        )
    ),
    contract("_output_padding read the layer's own sizes", "1.1", TRANSPOSED),
    contract(
        "RNNCellBase left the weights to its subclass",
        "1.0",
        """
        class Cell(nn.modules.rnn.RNNCellBase):
            def __init__(self, size):
                super(Cell, self).__init__()
                self.gate = nn.Parameter(torch.ones(size))

        r = list(Cell(2).state_dict())
        """,
    ),
    Behaviour(
        name="cells had methods that checked their input",
        rule="base-class",
        **ONLY_0_4,
        **change(
            "1.8",
            """
            class Cell(nn.GRUCell):
                def forward(self, x, state):
                    self.check_forward_input(x)
                    self.check_forward_hidden(x, state)
                    return x + state

            r = Cell(1, 1)(torch.ones(1, 1), torch.ones(1, 1)).tolist() == [[2]]
            """,
        ),
    ),
    contract(
        "an instance norm was a _BatchNorm",
        "1.4",
        """
        from torch.nn.modules.batchnorm import _BatchNorm
        r = [isinstance(layer, _BatchNorm) for layer in (nn.InstanceNorm2d(1), nn.BatchNorm2d(1), nn.ReLU())]
        """,
    ),
    contract(
        "every schedule but ReduceLROnPlateau was an _LRScheduler",
        "2.0",
        """
        from torch.optim import lr_scheduler
        optimizer = torch.optim.SGD(nn.Linear(1, 1).parameters(), lr=1)
        schedules = [lr_scheduler.StepLR(optimizer, 1), lr_scheduler.ReduceLROnPlateau(optimizer)]
        r = [isinstance(schedule, lr_scheduler._LRScheduler) for schedule in schedules]
        """,
    ),
    Behaviour(
        name="_BatchNorm did not ask for _check_input_dim",
        rule="batch-norm-rank",
        eras=("0.3",),
        **change(
            "0.4",
            """
            class Norm(nn.modules.batchnorm._BatchNorm):
                def __init__(self):
                    super(Norm, self).__init__(1, affine=False)

            r = Norm()(Variable(torch.Tensor([[1], [3]]))).data.tolist()
            """,
        ),
    ),
    Behaviour(
        name="an instance norm took any rank",
        rule="batch-norm-rank",
        eras=("0.3",),
        **change("0.4", "r = nn.InstanceNorm2d(2)(Variable(torch.arange(0, 8).view(2, 2, 2) ** 2)).data.tolist()"),
    ),
    Behaviour(
        name="a convolution had the rank of its weight",
        rule="convolution-rank",
        **ONLY_0_4,
        **change(
            "1.11",
            """
            x = torch.ones(1, 1, 2, 3)
            results = [nn.Conv1d(1, 1, (1, 2))(x), nn.ConvTranspose1d(1, 1, (1, 2))(x), F.conv1d(x, torch.ones(1, 1, 2, 2))]
            r = [tuple(each.shape[2:]) for each in results] == [(2, 2), (2, 4), (1, 2)]
            """,
        ),
    ),
    Behaviour(
        name="a part of a parameter could be written",
        rule="parameter-write",
        needs_run=True,
        **ONLY_0_4,
        **change(
            "1.7",
            """
            layer = nn.Linear(1, 4)
            layer.weight[0] = 1
            layer.weight[1].fill_(2)
            layer.weight.view(-1)[2:].zero_()
            layer.weight[3] += 4
            r = layer.weight.view(-1).tolist() == [1, 2, 0, 4]
            """,
        ),
    ),
)
