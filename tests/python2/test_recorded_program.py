"""fixtures/python2/expected.txt is what Python 2.7.18 printed."""

import shutil
from pathlib import Path

import pytest

PROGRAM = Path(__file__).resolve().parents[2] / "fixtures/python2"
EXPECTED = (PROGRAM / "expected.txt").read_text()


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_the_migrated_program_prints_what_python_2_printed(project, newline):
    files = {path.relative_to(PROGRAM): path.read_bytes() for path in PROGRAM.rglob("*.py")}
    project.write({name: b"\xef\xbb\xbf" + content.replace(b"\n", newline) for name, content in files.items()})
    assert project.reviews() == []
    assert project.output("main.py") == EXPECTED
    for name in files:
        content = (project.root / name).read_bytes()
        assert content.startswith(b"\xef\xbb\xbf")
        assert content.count(newline) == content.count(b"\n")


@pytest.mark.parametrize("options", [(), ("--trace", "trace.json")])
def test_run_prints_what_python_2_printed(project, options):
    shutil.copytree(PROGRAM, project.root, dirs_exist_ok=True)
    assert project.tool("run", "--from", "0.3", *options, "main.py") == EXPECTED
