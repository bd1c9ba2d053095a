"""Migrate snippets in memory."""

from pathlib import Path
from textwrap import dedent

import pytest

from codemods import all_rules
from migrate.harness.outcome import Outcome
from migrate.harness.process import Ending
from migrate.release import SPELLINGS
from migrate.rewrite.engine import rewrite
from migrate.rewrite.proposals import FAULT
from migrate.sources.source import Source
from migrate.workflow.runs import Run

REPOSITORY = Path(__file__).resolve().parents[1]
FIXTURES = REPOSITORY / "fixtures"
RULES = {rule.name: rule for rule in all_rules()}
DEFAULT_RULES = [rule for rule in RULES.values() if not (rule.opt_in or rule.tidies)]
WITH_TIDYING = [rule for rule in RULES.values() if not rule.opt_in]
ROOT = Path("/no-such-project")
PRELUDE = """\
import numpy as np
import torch
import torch.nn as nn
import torch.nn.functional as F
from torch.autograd import Variable
"""


class Migrated:
    """Files after a migration, which is checked to be sound."""

    def __init__(self, files, release, rules=DEFAULT_RULES, traces=None):
        sources = [Source(ROOT / name, text) for name, text in files.items()]
        traced = traces and {source: traces[source.path.name] for source in sources}
        result = rewrite(sources, ROOT, SPELLINGS.get(release), rules, traced)
        assert not result.problems
        assert not [
            finding for finding in result.findings if FAULT in finding.message or "in its way" in finding.message
        ]
        self.findings, self.undecided = result.findings, result.undecided
        self.files = {source.path.name: result.changed.get(source, source).text for source in sources}

    @property
    def text(self):
        [text] = self.files.values()
        return text

    @property
    def body(self):
        """Without the prelude."""
        return self.text.removeprefix(PRELUDE).strip()

    def rules(self, status):
        return {finding.rule for finding in self.findings if finding.status == status}


def migrated(code, release="0.3", rules=DEFAULT_RULES):
    return Migrated({"main.py": PRELUDE + dedent(code).strip() + "\n"}, release, rules)


def run(text):
    """Execute code, and give its variables."""
    pytest.importorskip("torch")
    namespace = {"__name__": "snippet"}
    exec(compile(text, "snippet.py", "exec"), namespace)
    return namespace


def failed_run(command, error=""):
    return Run(command, Outcome(Ending.FAILED, 1, error, "", (), (), ()))
