"""`apply --run`: what only a run can tell."""

import json
import subprocess
import sys

import pytest
import torch

from tests.support import PRELUDE, REPOSITORY, RULES, run

pytestmark = pytest.mark.filterwarnings("ignore")

# Nothing can be inferred through `eval`, as through a data file.
HIDDEN = PRELUDE + "def hidden(text):\n    return eval(text)\n"


def apply(command, *options):
    result = command("apply", ".", "--from", "0.3", "--format", "json", *options)
    return result, json.loads(result.stdout)


def test_the_examples_of_rules_that_need_a_run(project, command):
    rules = [
        rule
        for rule in RULES.values()
        if rule.needs_run
        and rule.releases[0].era == "0.3"
        and rule.name != "sample-shape"
        and "cuda" not in rule.before
    ]
    files = {f"{rule.name.replace('-', '_')}.py": PRELUDE + rule.before + "\n" for rule in rules}
    folder = project({**files, "main.py": "".join(f"import {name[:-3]}\n" for name in files)})
    _, report = apply(command, "--run", "python main.py", "--minimal")
    for rule, name in zip(rules, files, strict=True):
        found = {(f["status"], f["basis"]) for f in report["findings"] if (f["path"], f["rule"]) == (name, rule.name)}
        assert found == {("fixed" if rule.after else "review", "run")}, rule.name
        if rule.after:
            text = (folder / name).read_text()
            assert text.strip().endswith(rule.after)
            run(text)


def test_one_subscript_changes_and_its_twin_does_not(project, command):
    code = HIDDEN + (
        "def measure(improve, ratio):\n    return improve[0], ratio[0]\n"
        "def store(column, rows, values):\n    column[rows] = values\n    return column\n"
        "measure(hidden('Variable(torch.ones(3)).sum().data'), hidden('torch.ones(2, 2)'))\n"
        "store(*hidden('torch.zeros(40, 1), torch.randperm(16), torch.ones(16)'))\n"
        "print('noise')\nopen('model.pt', 'w').write('overwritten')\n"
    )
    folder = project({"main.py": code, "model.pt": "precious", "unused.py": "import torch\n"})
    result, report = apply(command, "--run", "python main.py")
    migrated = (folder / "main.py").read_text()
    assert "return first_item(improve), ratio[0]" in migrated
    assert (folder / "model.pt").read_text() == "precious"
    assert report["unreached"] == ["unused.py"]
    assert "0 of the edits rest on the source, and 2 on the run" in result.stderr
    assert apply(command)[1]["changed"] == []

    store = run(migrated.partition("measure(hidden")[0])["store"]
    for hits in (0, 1, 5):
        assert store(torch.zeros(8, 1), torch.arange(hits), torch.ones(hits)).sum() == hits


def test_a_run_clears_a_review_and_a_failure_is_shown(project, command):
    project({"main.py": HIDDEN + "row = hidden('Variable(torch.ones(2, 2))').data[0]\nraise ValueError('no data')\n"})
    assert apply(command, "--dry-run")[1]["summary"]["review"] == 1
    result, report = apply(command, "--run", "python main.py")
    assert (report["summary"]["review"], report["runs"][0]["ending"], result.exit_code) == (0, "failed", 1)
    assert "no data" in result.stderr


def test_a_trace_made_elsewhere_and_one_that_is_stale(project, command):
    folder = project({"main.py": HIDDEN + "half = hidden('torch.LongTensor([7, -7])') / 2\n"})
    subprocess.run(
        [sys.executable, REPOSITORY / "torch_migrate.py", "run", "--from", "0.3", "--trace", "t.json", "main.py"],
        check=True,
    )
    assert command("apply", ".", "--trace", "t.json").exit_code == 0
    assert run((folder / "main.py").read_text())["half"].tolist() == [3, -3]
    assert command("undo").exit_code == 0
    (folder / "main.py").write_text("\n" + (folder / "main.py").read_text())
    stale = command("apply", ".", "--trace", "t.json")
    assert stale.exit_code == 2 and "main.py changed" in stale.stderr


def test_trace_rewrite_and_verify_in_one_go(project, command):
    loop = "layer = nn.Linear(2, 1)\no = torch.optim.SGD(layer.parameters(), 0.1)\nwhile True:\n    o.zero_grad()\n"
    loop += "    loss = F.mse_loss(layer(Variable(torch.rand(4, 2))), Variable(torch.rand(4)))\n"
    project({"main.py": PRELUDE + loop + "    loss.backward()\n    o.step()\n    print(loss.data[0])\n"})
    result, report = apply(command, "--run", "python main.py", "--max-steps", "3", "--verify")
    assert (result.exit_code, report["runs"][0]["ending"], report["verify"]["result"]) == (
        0,
        "step-limit",
        "equivalent",
    )


@pytest.mark.parametrize(
    "options", [("--verify",), ("--max-steps", "2"), ("--run", "make train"), ("--trace", "main.py")]
)
def test_bad_options(options, project, command):
    folder = project({"main.py": PRELUDE + "F.dropout(x)\n"})
    assert command("apply", ".", "--from", "0.3", *options).exit_code == 2
    assert "training" not in (folder / "main.py").read_text()
