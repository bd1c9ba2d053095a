import json
import subprocess
import sys

import pytest

from codemods import all_rules
from migrate.sources.parts import independent, texts_if_divisible
from migrate.workflow.planning import Request, plan
from tests.support import PRELUDE, REPOSITORY


def parts_of(tmp_path, files):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(text.encode())
    paths = [tmp_path / name for name in files]
    texts = texts_if_divisible(paths)
    found = independent(texts) if texts else [paths]
    return [[path.relative_to(tmp_path).as_posix() for path in part] for part in found]


def test_unrelated_programs_come_apart_at_any_depth(tmp_path):
    own = {"main.py": "import torch, utils  # import b", "utils.py": ""}
    files = {f"{folder}/{name}": text for folder in ("a", "b/x", "b/y") for name, text in own.items()}
    assert parts_of(tmp_path, files) == [[f"{folder}/main.py", f"{folder}/utils.py"] for folder in ("a", "b/x", "b/y")]


def test_code_above_the_folders_holds_them_together(tmp_path):
    assert len(parts_of(tmp_path, {"run.py": "", "a/x.py": "", "b/y.py": ""})) == 1


@pytest.mark.parametrize(
    "text",
    [
        "import lib.model",
        "import os, lib.model as m",
        "\ufefffrom lib import model",
        "from project.lib.model import Net",
        "from .. import (\n    other,\n    lib,\n)",
        "from ..lib.model import *",
        "import os\rimport model\r",
        "import os, \\\n    model",
        "try: import model\nexcept ImportError: pass",
        "import sys; import model",
        "from model import Net",
        "import importlib\nimportlib.import_module('lib.' + name)",
        "sys.path.append('../lib')",
        "from lib.model \\\n    import Net",
        "# a comment \\\nimport model",
    ],
)
def test_a_folder_stays_with_one_that_it_may_load(tmp_path, text):
    files = {"lib/model.py": "", "scripts/train.py": text, "unrelated/main.py": ""}
    assert parts_of(tmp_path, files) == [["lib/model.py", "scripts/train.py"], ["unrelated/main.py"]]


def test_a_notebooks_imports_count(tmp_path):
    cells = [{"cell_type": "code", "source": ["if True:\n", "\tfrom model import Net\n"]}]
    assert len(parts_of(tmp_path, {"lib/model.py": "", "work/a.ipynb": json.dumps({"cells": cells})})) == 1


def migrated(tmp_path, files, *selected):
    parts_of(tmp_path, {**files, "setup.cfg": "", "requirements.txt": "torch==0.3.1"})
    changes = plan(Request([tmp_path / name for name in selected]), all_rules()).changes
    return b"".join(change.after for change in changes).decode()


def test_a_file_that_was_not_selected_can_be_the_link(tmp_path):
    files = {
        "api.py": "from lib.ops import halve",
        "lib/ops.py": "def halve(x): return x / 2",
        "app/run.py": "import torch\nfrom api import halve\nhalve(torch.LongTensor([1, 3]))",
    }
    assert "x // 2" in migrated(tmp_path, files, "app", "lib")


def test_what_one_program_saves_another_may_load(tmp_path):
    files = {
        "prepare/make.py": "import torch\ntorch.save(torch.ByteTensor([0, 1]), 'mask.pt')",
        "train/train.py": "import torch\nmask = torch.load('mask.pt')\nprint((~mask).float().sum())",
    }
    assert "(mask == 0).float()" in migrated(tmp_path, files, ".")


def test_workers_give_what_one_process_gives(tmp_path):
    text = PRELUDE + "x = F.dropout(torch.rand(2))\ntorch.manual_seed(0)\n" + "# padding\n" * 5000
    parts_of(tmp_path, {f"{folder}/main.py": text for folder in "abc"} | {"d/broken.py": "def (:"})

    def report(setup):
        script = f"import os, torch_migrate; {setup}; torch_migrate.main()"
        arguments = ["apply", tmp_path, "--dry-run", "--from", "0.3", "--format", "json"]
        return json.loads(
            subprocess.run([sys.executable, "-c", script, *arguments], cwd=REPOSITORY, capture_output=True).stdout
        )

    together, alone = (report(f"os.sched_getaffinity = lambda _: range({cores})") for cores in (3, 1))
    assert together == alone and together["changed"] == ["a/main.py", "b/main.py", "c/main.py"]
    assert together["summary"]["review"] == 1
