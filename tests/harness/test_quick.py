"""`--quick` reaches the end, and cuts every side alike."""

import pytest

from migrate.harness.limits import Cut, Limits
from migrate.harness.sides import folder
from migrate.harness.tracing import record
from migrate.harness.verdict import Result
from migrate.release import Release
from migrate.report.verdict_text import verdict_text

START = """\
import itertools, torch
from torch.autograd import Variable
net = torch.nn.Linear(2, 1)
optimiser = torch.optim.SGD(net.parameters(), 0.01)
loader = torch.utils.data.DataLoader(torch.ones(10 ** 6, 2))
seen = []
def look(mark):
    seen.append(mark)
    return net(Variable(torch.ones(1, 2)))
def learn(mark, steps=True):
    look(mark).sum().backward()
    if steps:
        optimiser.step()
"""
LOOPS = {
    "for epoch in range(1, 10 ** 6 + 1): learn(epoch)": [1, 2, 10**6],
    "for i, x in enumerate(loader): learn(i)": [0, 1, 2],
    "for i, x in enumerate(loader): look(i)": [0, 1, 2],
    "while True: learn(0)": [0, 0, 0],
    "for i, x in enumerate(loader): learn(i, steps=i % 4 == 3)": list(range(12)),
    "for episode in itertools.count(): learn(episode) if episode > 4 else look(episode)": list(range(8)),
    "for t in range(5): look(t)": [0, 1, 2, 3, 4],
    "for phase in ['a', 'b', 'c', 'd', 'e']: learn(phase)": list("abcde"),
    "for i, each in enumerate([optimiser] * 5): each.step(); seen.append(i)": [0, 1, 2, 3, 4],
}


def quickly(root):
    recording = record(folder(root), ["python main.py"], Release.V0_3_1, Limits(cut=Cut.ALL, timeout=120))
    return recording.runs[0]["cpu"], recording.limits.cut


@pytest.mark.parametrize("loop", LOOPS)
def test_what_is_cut(loop, write, forked):
    outcome, _ = quickly(write("project", f"{START}{loop}\nprint(seen)"))
    assert outcome.stdout == str(LOOPS[loop]), outcome.stderr


def test_a_generator_of_batches_goes_on(write, forked):
    program = "def batches():\n    while True:\n        yield 1\nsource = batches()\n"
    program += "for epoch in range(99):\n    for i in range(99):\n        learn(next(source))\nprint(len(seen))"
    assert quickly(write("project", START + program))[0].stdout == "9"


def test_evaluation_runs_whole_if_the_program_needs_that(write, forked):
    program = "for epoch in range(10 ** 6): learn(0)\nscores = []\nfor batch in range(20): scores.append(look(0))\n"
    outcome, cut = quickly(write("project", START + program + "print(torch.cat(scores).view(20).size(0))"))
    assert (outcome.stdout, cut) == ("20", Cut.TRAINING | Cut.TO_LAST_ROUND)


def test_epochs_stay_in_order_if_the_program_needs_that(write, forked):
    program = "for epoch in range(10 ** 6):\n    learn(epoch)\n    assert seen[epoch] == epoch\nprint(seen)"
    outcome, cut = quickly(write("project", START + program))
    assert (outcome.stdout, cut) == ("[0, 1, 2]", Cut.TRAINING | Cut.EVALUATION)


def test_verify_reaches_the_evaluation_on_both_sides(check):
    training = "for epoch in range(10 ** 6):\n    for x in loader:\n        learn(0)\n"
    files = {"main.py": "import training\nprint(len(training.seen))\n", "training.py": START + training}
    old, new = (files | {"main.py": files["main.py"] + f"print({score})"} for score in ("0.25", "0.75"))
    same = check(old, cut=Cut.ALL)
    assert (same.result, same.comparisons[0].steps) == (Result.EQUIVALENT, 9), verdict_text(same)
    assert "--quick" in verdict_text(same)
    assert check(old, new, cut=Cut.ALL).comparisons[0].difference.second.text == "0.75"


def test_the_main_script_is_cut_on_plain_python(check_in_new_processes):
    program = START + "import sys\nwhile True: learn(0)\nprint(__name__, __file__, sys.argv)"
    verdict = check_in_new_processes(program, run="python main.py 1", cut=Cut.ALL, timeout=300)
    assert (verdict.result, verdict.comparisons[0].steps) == (Result.EQUIVALENT, 3), verdict_text(verdict)
