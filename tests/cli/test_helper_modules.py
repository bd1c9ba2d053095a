"""A helper is written once for a package or a folder of scripts."""

import subprocess
import sys

import pytest
from click.testing import CliRunner

from migrate.cli import cli

USES_A_HELPER = "import torch\nlayer = torch.nn.BatchNorm1d(2)\n"
SCRIPT = USES_A_HELPER + 'if __name__ == "__main__":\n    print(layer.bias.tolist())\n'
SCRIPTS = {"a.py": SCRIPT, "b.py": SCRIPT}


def python_files(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_text()
        for path in folder.rglob("*.py")
        if ".torch-migrate" not in path.parts
    }


@pytest.mark.parametrize(
    ("files", "module", "start"),
    [
        (SCRIPTS, "torch_compat.py", ["a.py"]),
        ({"tools/a.py": SCRIPT, "tools/b.py": SCRIPT, "setup.py": ""}, "tools/torch_compat_tools.py", ["tools/a.py"]),
        (
            {
                "main.py": "import lib.a\nimport lib.deep.b\n",
                "lib/__init__.py": "",
                "lib/a.py": USES_A_HELPER,
                "lib/deep/__init__.py": "",
                "lib/deep/b.py": USES_A_HELPER,
            },
            "lib/torch_compat.py",
            ["main.py"],
        ),
        (
            {"lib/__init__.py": "", "lib/a.py": USES_A_HELPER, "lib/run.py": "import lib.a\n" + SCRIPT},
            "lib/torch_compat.py",
            ["-m", "lib.run"],
        ),
    ],
)
def test_the_project_runs_with_one_definition(files, module, start, project, command):
    folder = project(files)
    assert command("apply", ".", "--from", "0.3").exit_code == 0
    assert [name for name, text in python_files(folder).items() if "def with_old_init" in text] == [module]
    assert subprocess.run([sys.executable, *start], capture_output=True).returncode == 0
    assert command("check", ".").exit_code == 0
    assert command("undo", ".").exit_code == 0
    assert python_files(folder) == files


@pytest.mark.parametrize(
    ("others", "paths"),
    [({"torch_compat.py": "mine = 1\n"}, ["."]), ({"setup.py": "py_modules = ['a']\n"}, ["."]), ({}, ["a.py", "b.py"])],
)
def test_each_file_has_its_own_where_no_module_may_be_added(others, paths, project, command):
    folder = project(SCRIPTS | others)
    command("apply", *paths, "--from", "0.3")
    after = python_files(folder)
    assert after.keys() == {*SCRIPTS, *others}
    assert all(after[name] == text for name, text in others.items())
    assert all("def with_old_init" in after[name] for name in SCRIPTS)


def test_a_folder_of_tests_is_not_taken_for_the_package_of_its_name(project, command):
    test = "import lib.part\n" + USES_A_HELPER
    folder = project(
        {
            "lib/__init__.py": "",
            "lib/part.py": "",
            "tests/__init__.py": "",
            "tests/test_c.py": test,
            "tests/test_d.py": test,
        }
        | {f"tests/lib/{name}.py": test for name in ("test_a", "test_b")}
        | {"tests/lib/__init__.py": "", "tests/lib/part.py": ""}
    )
    command("apply", ".", "--from", "0.3")
    assert not list(folder.rglob("torch_compat*.py"))


def test_the_module_goes_only_when_no_file_needs_it(project, command):
    module = project(SCRIPTS) / "torch_compat.py"
    command("apply", ".", "--from", "0.3")
    command("apply", "a.py", "--ignore", "initial-weights")
    assert "def with_old_init" in module.read_text()
    command("apply", ".", "--ignore", "initial-weights")
    assert python_files(module.parent) == SCRIPTS
    command("apply", ".")
    assert "def with_old_init" in module.read_text()


def test_undo_keeps_the_module_for_files_that_stay_migrated(project, command):
    module = project(SCRIPTS) / "torch_compat.py"
    command("apply", ".", "--from", "0.3")
    assert command("undo", "a.py", "torch_compat.py").exit_code == 1
    assert module.exists()


def test_a_copy_and_a_patch_have_the_module(project, command, tmp_path):
    folder = project(SCRIPTS)
    command("apply", ".", "--from", "0.3", "--output", tmp_path / "copy")
    subprocess.run(["git", "apply"], input=command("apply", ".", "--from", "0.3", "--dry-run").stdout_bytes, check=True)
    assert "torch_compat.py" in python_files(folder)
    assert python_files(folder) == python_files(tmp_path / "copy")


def test_verify_and_its_report_take_the_module_in(project, command, tmp_path):
    project(SCRIPTS)
    arguments = ["--run", f"{sys.executable} a.py", "--verify", "--report", tmp_path / "report.html"]
    assert command("apply", ".", "--from", "0.3", *arguments).exit_code == 0
    assert "torch_compat.py" in (tmp_path / "report.html").read_text()


def test_a_file_from_stdin_comes_back_with_its_own_helpers(project, command):
    folder = project(SCRIPTS)
    command("apply", ".", "--from", "0.3")
    arguments = ["apply", "-", "--stdin-filename", "a.py", "--minimal"]
    text = CliRunner().invoke(cli, arguments, input=(folder / "a.py").read_text()).stdout
    assert "def with_old_init" in text and "__main__" in text
