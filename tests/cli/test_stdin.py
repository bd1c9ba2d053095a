import json

import pytest
from click.testing import CliRunner

from migrate.cli import cli

OLD = b"\xef\xbb\xbfimport torch\r\nprint(torch.potrf(torch.eye(2)))  # \xc3\xa9\r\n"


def piped(content, *arguments):
    return CliRunner().invoke(cli, arguments, input=content, catch_exceptions=False)


def test_apply_gives_the_bytes_that_it_would_write_to_a_file(project, command):
    folder = project({"a.py": OLD})
    result = piped(OLD, "apply", "-", "--stdin-filename", "a.py", "--from", "0.4")
    assert (folder / "a.py").read_bytes() == OLD
    command("apply", "a.py", "--from", "0.4")
    assert (result.exit_code, result.stdout_bytes) == (0, (folder / "a.py").read_bytes()) != (0, OLD)


def test_the_name_places_it_in_its_project(project):
    project({"requirements.txt": "torch==0.3.1", "src/lib.py": "import torch\ndef n(): return torch.LongTensor([7])"})
    result = piped(
        b"import torch, lib\nx = lib.n() / 2\n", "check", "-", "--stdin-filename", "src/new.py", "--format=json"
    )
    [finding] = [found for found in json.loads(result.stdout)["findings"] if found["status"] == "fixed"]
    assert (finding["path"], finding["rule"], result.exit_code) == ("src/new.py", "integer-division", 1)


@pytest.mark.parametrize(
    ("content", "name", "code"),
    [(b"def (:\n", "a.py", 2), (b"x = 1\n", "a.py", 0), (OLD, "vendor/a.py", 0), (b"", "a.py", 0), (OLD, "a.txt", 2)],
)
def test_what_is_not_changed_comes_back_as_it_was(project, content, name, code):
    project({"pyproject.toml": '[tool.torch-migrate]\nexclude = ["vendor/"]'})
    result = piped(content, "apply", "-", "--stdin-filename", name)
    assert (result.exit_code, result.stdout_bytes) == (code, content)


def test_the_suffix_tells_the_language(project):
    result = piped(b'void f(at::Tensor x) { AT_CHECK(1, "a"); }\n', "apply", "-", "--stdin-filename", "op.cpp")
    assert "TORCH_CHECK" in result.stdout


def test_a_dry_run_gives_a_diff(project):
    assert piped(OLD, "apply", "-", "--dry-run").stdout.startswith("--- a/stdin.py\n")


@pytest.mark.parametrize(
    "arguments",
    [("-", "."), (".", "--stdin-filename", "a.py"), ("-", "-i"), ("-", "--output", "x"), ("-", "--format", "json")],
)
def test_what_cannot_go_with_stdin_is_refused(project, arguments):
    result = piped(OLD, "apply", *arguments)
    assert (result.exit_code, result.stdout) == (2, "") and "Error: " in result.stderr
