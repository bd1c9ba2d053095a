import pytest

from tests.codemods.rules.alone import Alone
from tests.codemods.traced import trace_snippets

rule = Alone("backward-hook")


def test_reported():
    rule.assert_reports(
        "nn.Linear(3, 4).register_backward_hook(lambda m, i, o: print(i[1]))",
        "review",
        "grad_input[0] had a row for each sample, which are summed today",
    )


@pytest.mark.parametrize(
    "code",
    [
        "nn.ReLU().register_backward_hook(lambda m, i, o: (i[0] * 2,))",
        "nn.Linear(1, 1).register_backward_hook(lambda m, i, o: print(o))",
    ],
)
def test_left_alone(code):
    rule.assert_leaves(code)


PROGRAM = """
r = []
def hook(module, grad_input, grad_output):
    r.append({read}[0].data.sum())
net = nn.Sequential({layer})
for layer in net.children():
    layer.register_backward_hook(hook)
net(Variable(torch.ones(2, 3, 3), requires_grad=True)).sum().backward()
"""
CASES = {
    ("nn.Linear(3, 2)", "grad_input"): True,
    ("nn.MaxPool1d(3)", "grad_input"): True,
    ("nn.Linear(3, 2)", "grad_output"): False,
    ("nn.ReLU()", "grad_input"): False,
    ("nn.Conv1d(3, 2, 1)", "grad_input"): False,
}


@pytest.mark.parametrize("era", ["0.3", "0.4"])
def test_a_run_reports_only_a_hook_that_reads_other_gradients(era, tmp_path):
    traced = trace_snippets([PROGRAM.format(layer=layer, read=read) for layer, read in CASES], era, tmp_path)
    assert not [program.result for program in traced if "error" in program.result]
    assert ["backward-hook" in program.migrated().rules("review") for program in traced] == list(CASES.values())
