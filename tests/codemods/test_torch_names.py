"""torch's names and base classes, in what the registry's examples cannot show."""

import os
import subprocess
import sys

import pytest

from migrate.project.config import Choice
from tests.support import REPOSITORY, RULES, Migrated, migrated, run

LOADER = "from torch.utils.data.dataloader import"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            f"{LOADER} default_collate, int_classes\nint_classes",
            f"{LOADER} default_collate\nint_classes = int\nint_classes",
        ),
        ("bound = torch._six.string_classes", "bound = (str, bytes)"),
        ("from torch.nn.init import eye, calculate_gain", "from torch.nn.init import eye_ as eye, calculate_gain"),
        ("def step(p, d):\n    p.data.add_(-1, d)", "def step(p, d):\n    p.data.add_(d, alpha=-1)"),
        ("torch.distributed.init_process_group('tcp')", "torch.distributed.init_process_group('gloo')"),
        (
            "p.add_argument('-l', '--local_rank', type=int)",
            "p.add_argument('-l', '--local_rank', '--local-rank', type=int)",
        ),
        ("nn.ConvTranspose1d(1, 1, [1, 2, 2])", "nn.ConvTranspose3d(1, 1, [1, 2, 2])"),
    ],
)
def test_rewritten(before, after):
    result = migrated(before, "0.4")
    assert (result.body, result.rules("review")) == (after, set())


@pytest.mark.parametrize(
    ("code", "rule"),
    [
        ("class Own(torch.utils.data.dataloader._DataLoaderIter):\n    pass", "torch-internals"),
        ("from torch._six import inf, unheard_of\nprint(inf, unheard_of)", "torch-internals"),
        ("m = nn.Conv1d(1, 1, (1, 2))\nif isinstance(m, nn.Conv2d):\n    m.bias.data.zero_()", "convolution-rank"),
        ("m = nn.Conv1d(1, 1, (1, 2) if input() else 3)", "convolution-rank"),
        (
            "class Own(torch.utils.data.Sampler):\n    def __init__(self):\n        super().__init__(load())",
            "base-class",
        ),
        ("from torch.utils.serialization import load_lua\nload_lua('a')", "removed-api"),
        ("torch.distributed.init_master_worker('tcp')", "library-api"),
    ],
)
def test_reported_once(code, rule):
    assert [finding.rule for finding in migrated(code, "0.4").findings if finding.status == "review"] == [rule]


def test_a_loader_that_returns_its_own_iterator_does_not_call_itself():
    code = f"""{LOADER} DataLoader, DataLoaderIter
class Loader(DataLoader):
    def __iter__(self):
        return DataLoaderIter(self)
r = [batch.tolist() for batch in Loader([1, 2], 2)]
"""
    assert run(Migrated({"main.py": code}, "0.3").text)["r"] == [[1, 2]]


def test_an_own_loss_still_takes_its_mean():
    code = """
        class Own(nn.modules.loss._Loss):
            def forward(self, x):
                return x.mean() if self.reduction == 'elementwise_mean' else x.sum()
        r = Own()(torch.ones(2)).item()
    """
    assert run(migrated(code, "0.4.1").text)["r"] == 1


def test_the_wider_name_stands_for_its_parts():
    rules = list(RULES.values())
    assert RULES["argument-meaning"] in Choice(rules, ["changed-arguments"], []).chosen
    assert RULES["torch-internals"] not in Choice(rules, [], ["removed-api"]).chosen
    assert RULES["removed-api"] in Choice(rules, [], ["torch-internals"]).chosen
    assert not migrated("torch.rand(2, 3).var(1, True)  # torch-migrate: ignore[changed-arguments]").findings


def test_a_process_that_the_launcher_starts_gets_the_old_option(tmp_path):
    (tmp_path / "main.py").write_text("import sys\nprint(sys.argv[1:])\n")
    command = [sys.executable, REPOSITORY / "torch_migrate.py", "run", "--from", "0.4", "main.py", "--local-rank=1"]
    environment = os.environ | {"TORCHELASTIC_RUN_ID": "none"}
    assert subprocess.check_output(command, cwd=tmp_path, env=environment, text=True) == "['--local_rank=1']\n"
