"""What the pre-commit hooks rely on."""

import json
import re

import yaml

from migrate.native.discover import SUFFIXES
from tests.support import REPOSITORY

OLD = "import torch.nn.functional as F\ny = F.dropout(x)\n"
SETTINGS = '[tool.torch-migrate]\nfrom = "0.3"\nexclude = ["old/"]\n'
HOOKS = yaml.safe_load((REPOSITORY / ".pre-commit-hooks.yaml").read_text())


def test_each_hook_runs_and_wakes_for_every_kind_of_file(project, command):
    folder = project({"pyproject.toml": SETTINGS, "a.py": OLD})
    assert [command(*hook["entry"].split()[1:], *hook["args"]).exit_code for hook in HOOKS] == [1, 0]
    assert "training=False" in (folder / "a.py").read_text()
    assert all(re.search(hook["files"], f"a{suffix}") for hook in HOOKS for suffix in (".py", ".ipynb", *SUFFIXES))


def test_files_that_are_named_honour_the_configured_exclude(project, command):
    project({"pyproject.toml": SETTINGS, "a.py": OLD, "old/deep/a.py": OLD})
    assert json.loads(command("check", "a.py", "old/deep/a.py", "--format", "json").stdout)["changed"] == ["a.py"]
    assert command("check", "old/deep/a.py").exit_code == 0
