import json
import math

from migrate.harness.history import MOST_SPANS, Thinned
from migrate.report.verdict_json import verdict_document

# The loss is w², and each step halves w.
HALVING = """
import torch
w = torch.nn.Parameter(torch.tensor([8.0]))
optimiser = torch.optim.SGD([w], lr=0.25)
for step in range(4):
    optimiser.zero_grad()
    (w * w).sum().backward()
    optimiser.step()
"""


def test_both_losses_and_the_error_go_on_past_the_first_difference(check):
    (comparison,) = check(HALVING, HALVING + "    if step == 0: optimiser.param_groups[0]['lr'] = 0.125").comparisons
    history = comparison.history
    assert comparison.difference.step == 2 and history.first_loss.steps == (1, 2, 3, 4)
    assert (history.first_loss.values, history.second_loss.values) == ((64, 16, 4, 1), (64, 16, 9, 5.0625))
    errors = {measure: curve.values for measure, curve in history.errors.items()}
    assert errors == {"outputs": (0, 0, 5, 4.0625), "gradients": (0, 0, 2, 2.5), "parameters": (0, 1, 1.25, 1.1875)}


def test_backward_calls_of_one_step_add_up_and_a_crash_ends_the_curve(check):
    twice = HALVING.replace("(w * w).sum().backward()", "[(w * w / 2).sum().backward() for _ in 'ab']")
    history = check(twice, HALVING + "    assert step < 1").comparisons[0].history
    assert (history.first_loss.values, history.second_loss.values) == ((64, 16, 4, 1), (64, 16))
    assert history.errors["gradients"].steps == (1, 2)


def test_nan_is_never_an_error_of_zero(check):
    spoiled = HALVING + "    if step == {}: w.data.fill_(float('nan'))"
    verdict = check(spoiled.format(2), spoiled.format(1))
    document = json.loads(json.dumps(verdict_document(verdict), allow_nan=False))
    history = document["comparisons"][0]["history"]
    assert history["second_loss"] == {"steps": [1, 2, 3, 4], "values": [64, 16, "nan", "nan"], "span": 1}
    assert history["errors"]["outputs"]["values"] == [0, 0, "inf", "nan"]


def test_a_program_that_does_not_train_has_no_history(check):
    assert check("import torch\ntorch.nn.Linear(2, 2)(torch.ones(1, 2))").comparisons[0].history is None


def test_a_long_curve_is_bounded_and_keeps_its_extremes():
    measured = {step: math.sin(step) for step in range(1, 20_001)} | {777: 50.0, 12_345: math.inf, 19_999: -50.0}
    thinned = Thinned()
    for step, value in measured.items():
        thinned.add(step, value)
    curve = thinned.curve()
    assert len(curve.steps) <= 3 * MOST_SPANS and {777, 12_345, 19_999} < set(curve.steps) and curve.span == 256
    assert curve.values == tuple(measured[step] for step in curve.steps)
