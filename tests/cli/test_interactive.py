import json
import os
import pty
import subprocess
import sys

import pytest
from click.testing import CliRunner

from migrate.cli import cli
from tests.support import PRELUDE, REPOSITORY

DROPOUTS = PRELUDE + "a = F.dropout(torch.rand(1))\nb = F.dropout(torch.rand(2))\nc = F.dropout(torch.rand(3))\n"
VOLATILE = PRELUDE + "net = nn.Linear(2, 2)\nx = Variable(torch.rand(1, 2), volatile=True)\nprint('go')\ny = net(x)\n"
DOUBTFUL = PRELUDE + "y = np.zeros(4)[torch.rand(4) > 0.5]\n"


@pytest.fixture
def answer(project):
    def run(text, keys, *options, name="main.py"):
        folder = project({name: text})
        arguments = ["apply", ".", "--from", "0.3", "--interactive", "--minimal", "--format", "json", *options]
        result = CliRunner().invoke(cli, arguments, input="".join(f"{key}\n" for key in keys), catch_exceptions=False)
        result.text, result.findings = (folder / name).read_text(), json.loads(result.stdout)["findings"]
        result.questions = result.stderr.count("]? ")
        return result

    return run


def edited(text):
    return "".join(line[0] for line in text.splitlines() if "training=False" in line)


@pytest.mark.parametrize(
    ("keys", "made"),
    [
        ("yyy", "abc"),
        ("nyn", "b"),
        ("na", "bc"),
        ("yd", "a"),
        ("yq", "a"),
        ("y", "a"),
        ("ybnyy", "bc"),
        ("xeyyn", "ab"),
    ],
)
def test_the_answers_decide_and_what_was_declined_is_left_to_review(answer, keys, made):
    result = answer(DROPOUTS, keys)
    assert edited(result.text) == made
    declined = [finding for finding in result.findings if finding["status"] == "review"]
    assert len(declined) == 3 - len(made) and all("training=False" in finding["likely_edit"] for finding in declined)
    assert result.exit_code == int(bool(declined))


def test_yes_to_everything_is_the_same_as_apply(answer, project, command):
    text = DROPOUTS + VOLATILE.removeprefix(PRELUDE)
    stepped = answer(text, "y" * 9, "--no-minimal").text
    folder = project({"main.py": text})
    command("apply", ".", "--from", "0.3")
    assert stepped == (folder / "main.py").read_text() != text


def test_a_question_has_the_reason_the_evidence_and_the_diff(answer):
    shown = answer(PRELUDE + "t, v = torch.zeros(16, 1), torch.zeros(16)\nt[:] = v\n", "n").stderr
    assert "main.py:7:8: fix [assignment-shape] a value [16] goes into a place [16, 1]" in shown
    assert "`v` was a float tensor [16]; `t[:]` was a float tensor [16, 1]" in shown
    assert "\n-t[:] = v\n+t[:] = v.unsqueeze(1)\n" in shown


@pytest.mark.parametrize("key", "yn")
def test_a_flag_and_the_block_that_takes_its_place_are_one_choice(answer, key):
    result = answer(VOLATILE, key)
    assert result.questions == 1
    assert ("no_grad" in result.text, "volatile" in result.text) == (key == "y", key == "n")


def test_a_no_holds_in_later_passes_though_the_lines_have_moved(answer):
    text = VOLATILE.replace("y = net(x)", "a = F.dropout(net(x))\nb = F.dropout(net(x))")
    result = answer(text, "nyy")
    assert result.questions == 3
    assert result.text.endswith("    a = F.dropout(net(x))\n    b = F.dropout(net(x), training=False)\n")
    assert [finding["line"] for finding in result.findings if finding["status"] == "review"] == [9]


def test_a_review_comes_first_and_its_likely_edit_is_made_once(answer):
    result = answer(DROPOUTS + DOUBTFUL.removeprefix(PRELUDE), "yq")
    assert "(1/4) Take the likely edit" in result.stderr
    assert result.text.endswith("[(torch.rand(4) > 0.5).byte()]\n") and not edited(result.text)


def test_all_of_a_rule_does_not_take_its_guesses(answer):
    text = PRELUDE + "def f(x, flag):\n    m = torch.rand(2) > 0 if flag else x\n    return m + m\n"
    result = answer(text + "n = torch.rand(2) > 0\nk = n + n\n", "na")
    assert "return m + m\n" in result.text and "n.byte()" in result.text


def test_a_file_that_keeps_python_2_syntax_gets_no_other_edit(answer):
    text = DROPOUTS + "print a\n"
    result = answer(text, "n")
    assert (result.text, result.questions, result.exit_code) == (text, 1, 1)
    assert "-print a\n+print(a)" in result.stderr


def test_native_code_is_asked_about_too(answer):
    text = '#include <ATen/ATen.h>\nvoid f(int n) {\n  AT_CHECK(n, "a");\n  AT_CHECK(n, "b");\n}\n'
    assert answer(text, "ny", name="op.cpp").text == text.replace('AT_CHECK(n, "b', 'TORCH_CHECK(n, "b')


def test_a_dry_run_writes_nothing_and_gives_the_chosen_diff(answer):
    result = answer(DROPOUTS, "nyn", "--dry-run")
    assert (
        result.text == DROPOUTS
        and json.loads(result.stdout)["diff"].partition("torch-migrate.json")[0].count("training") == 1
    )


def test_source_cannot_drive_the_terminal(answer):
    assert "\x1b" not in answer(DROPOUTS + "# \x1b]0;title\x07\n", "q").stderr


def test_ctrl_c_in_a_terminal_writes_nothing(project):
    folder = project({"main.py": DROPOUTS})
    ours, theirs = pty.openpty()
    arguments = [sys.executable, REPOSITORY / "torch_migrate.py", "apply", ".", "--from", "0.3", "-i"]
    with subprocess.Popen(arguments, stdin=theirs, stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        screen = b""
        while b"(1/3)" not in screen:
            screen += os.read(ours, 4096)
        os.write(ours, b"y\n")
        while b"(2/3)" not in screen:
            screen += os.read(ours, 4096)
        process.send_signal(2)
    os.close(ours)
    assert (process.returncode, (folder / "main.py").read_text()) == (130, DROPOUTS)


def test_half_of_a_linked_edit_is_not_made_when_the_other_file_stays(answer, project):
    project({"use.py": PRELUDE + "from main import batch\ntarget = nn.Linear(2, 1)(batch())\nprint target\n"})
    text = PRELUDE + "def batch(): return Variable(torch.rand(3, 2), volatile=True)\n"
    result = answer(text, "nyyy")
    assert result.text == text
    assert {(found["path"], found["status"]) for found in result.findings} >= {
        ("main.py", "review"),
        ("use.py", "review"),
    }


@pytest.mark.parametrize(
    "code",
    [
        "m = torch.rand(4) > 0.5\nm[0] = 2\nm[1] = 3\n",
        "loss = nn.MSELoss()\nloss.size_average = False\nprint(1 if loss.size_average else 10)\n",
    ],
    ids=["one edit for two places", "a setting and its reads"],
)
def test_what_cannot_be_answered_apart_is_one_question(answer, code):
    result = answer(PRELUDE + code, "n")
    assert (result.questions, result.text) == (1, PRELUDE + code)


def test_no_likely_edit_throws_a_write_away(answer):
    text = PRELUDE + "w = torch.zeros(1, 3).expand(2, 3)\nw.copy_(torch.ones(2, 3))\n"
    text += "h = nn.Linear(2, 2)(Variable(torch.rand(1, 2)))\na, b = h.chunk(2, 1)\nF.relu(a or b, inplace=True)\nb.mul_(0)\nprint(h)\n"
    result = answer(text, "yyy")
    assert (result.text, [finding["status"] for finding in result.findings]) == (text, ["review"] * 3)
