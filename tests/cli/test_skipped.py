"""Which files are migrated, and that source which is not gets named."""

import json
import subprocess

import pytest

from tests.support import PRELUDE

OLD = PRELUDE + "print(Variable(torch.ones(2)).sum().data[0])\n"
FILES = {".gitignore": "lib/\nbuild/\ndata/\n", "main.py": "from lib import decode\n" + OLD, "lib/decode.py": OLD}


def report(command, *options):
    document = json.loads(command("apply", ".", "--from", "0.3", "--format", "json", *options).stdout)
    skipped = {each["status"]: each["message"] for each in document["findings"] if each["rule"] == "skipped-source"}
    return sorted(document["changed"]), skipped


def track(*paths):
    subprocess.run(["git", "init", "-q"], check=True)
    subprocess.run(["git", "add", "-f", *paths], check=True)


@pytest.mark.parametrize("in_git", [True, False])
def test_the_projects_own_lib_is_migrated(in_git, project, command, tmp_path):
    project(FILES | {"build/main.py": OLD, "data/image.png": ""})
    if in_git:
        track("main.py", "lib")
    changed, skipped = report(command, "--output", tmp_path / "copy")
    assert changed == ["lib/decode.py", "main.py"] and "item()" in (tmp_path / "copy/lib/decode.py").read_text()
    assert list(skipped) == ["note"] and "build" in skipped["note"] and "data" not in skipped["note"]


def test_imported_code_that_git_ignores_is_a_review_until_it_is_named_or_excluded(project, command):
    project(FILES)
    track("main.py")
    changed, skipped = report(command, "--dry-run")
    assert changed == ["main.py"] and "imports lib" in skipped["review"]
    assert report(command, "--dry-run", "--exclude", "lib/") == (["main.py"], {})
    assert report(command, "--dry-run", "lib") == (["lib/decode.py", "main.py"], {})


def test_a_linked_package_is_named(project, command, tmp_path):
    folder = project({"main.py": FILES["main.py"], "../shared/decode.py": OLD})
    (folder / "lib").symlink_to(tmp_path / "shared")
    assert "link" in report(command)[1]["review"]
    assert (tmp_path / "shared/decode.py").read_text() == OLD


@pytest.mark.parametrize("place", ["env/", ""])  # `virtualenv .` was common too
def test_an_environment_of_2018_is_skipped(place, project, command):
    names = ["bin/activate", "bin/activate_this.py", "lib/python2.7/site.py", "lib/python2.7/orig-prefix.txt"]
    folder = project({"main.py": OLD, "lib/own.py": OLD} | {place + name: OLD for name in names})
    (folder / place / "lib/python2.7/os.py").symlink_to("/usr/lib/python2.7/os.py")
    changed, skipped = report(command)
    assert changed == ["lib/own.py", "main.py"] and "virtual environment" in skipped["note"]


@pytest.mark.parametrize("place", ["libs", "../libs"])
def test_installed_libraries_are_never_read(place, project, command, monkeypatch):
    library = "import torch\ndef counts():\n    return torch.LongTensor([3])\n" + OLD
    folder = project({"main.py": "import tally\nhalf = tally.counts() / 2\n", f"{place}/tally.py": library})
    monkeypatch.setenv("PYTHONPATH", str(folder / place))
    assert "main.py" in report(command, "--dry-run")[0]
    (folder / place / "tally-1.0.dist-info").mkdir()
    assert report(command, "--dry-run")[0] == []
