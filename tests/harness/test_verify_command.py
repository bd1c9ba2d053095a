import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

import torch_migrate
from migrate.cli import cli

OLD = "import torch\nfrom helper import divisor\nprint(torch.LongTensor([int(open('data.txt').read())]) / divisor)\n"


def git(root, *arguments):
    subprocess.run(["git", "-c", "user.name=a", "-c", "user.email=a@example.com", *arguments], cwd=root, check=True)


@pytest.fixture
def project(write, tmp_path, monkeypatch):
    """In a subfolder of its repository, with data that git ignores."""
    files = {"main.py": OLD, "helper.py": "divisor = 2", "requirements.txt": "torch==0.4.1", ".gitignore": "data.txt"}
    root = write("repository/project", files | {"data.txt": "7"})
    git(root.parent, "init", "-q")
    git(root, "add", ".")
    git(root, "commit", "-qm", "Old code")
    monkeypatch.chdir(root)
    return root


def invoke(*arguments):
    return CliRunner().invoke(cli, ["verify", "--run", "python main.py", "--device", "cpu", *arguments])


def test_defaults_are_head_the_working_tree_and_the_detected_release(project, forked):
    assert invoke().exit_code == 1
    (project / "helper.py").unlink()
    (project / "main.py").write_text(OLD.replace("from helper import divisor", "divisor = 2").replace(" / ", " // "))
    result = invoke("--format", "json")
    document = json.loads(result.stdout)
    assert (result.exit_code, document["result"]) == (0, "equivalent")
    assert document["before"]["source"].startswith("HEAD") and "0.4.1" in document["before"]["runtime"]
    assert document["coverage"] == {"executed": 2, "edited": 2, "missed": []}
    assert not (project / "helper.py").exists()


def test_bad_input_is_exit_2_with_a_message(project, write, monkeypatch):
    result = invoke("--before", "no-such-thing")
    assert result.exit_code == 2 and "neither a folder nor a git revision" in result.stderr
    monkeypatch.chdir(write("plain", "print(1)"))
    assert "not in a git repository" in invoke().stderr
    assert "--from" in invoke("--before", ".").stderr


def test_the_page_is_written_whatever_the_verdict(project, forked, tmp_path):
    (project / "helper.py").write_text("divisor = 4")
    (project / "\udcff.py").write_text("unused = 1")
    git(project, "add", ".")
    result = invoke("--report", str(tmp_path / "out.html"))
    assert result.exit_code == 1 and "not \\udcff.py:1" in result.stdout
    page = (tmp_path / "out.html").read_text(encoding="utf-8")
    assert "<ins>4</ins>" in page and "Keep the division of integer tensors" in page


def test_a_page_that_cannot_be_written_is_refused_before_anything_else():
    result = invoke("--before", "no-such-thing", "--report", "no-such-folder/out.html")
    assert result.exit_code == 2 and "cannot write the report" in result.stderr


def test_the_function_for_pytest(project):
    with pytest.raises(AssertionError, match="neither a folder nor a git revision"):
        torch_migrate.assert_equivalent("python main.py", before="no-such-thing")
    (project / "main.py").write_text(OLD.replace(" / ", " // "))
    assert torch_migrate.assert_equivalent("python main.py", release="0.4", devices=["cpu"]).endswith("Equivalent.\n")


@pytest.mark.parametrize(
    ("modules", "slow"),
    [
        ("migrate.harness.verification, migrate.harness.judge, migrate.harness.tracing", {"torch"}),
        ("migrate.cli.verify", {"migrate.harness", "migrate.report", "codemods", "jinja2"}),
    ],
)
def test_what_is_slow_to_import_is_not_imported(modules, slow):
    program = f"import sys, {modules}; print(*sys.modules)"
    assert slow.isdisjoint(subprocess.check_output([sys.executable, "-c", program], text=True).split())
