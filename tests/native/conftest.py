from dataclasses import dataclass
from textwrap import dedent

import pytest

from codemods import all_rules
from migrate.release import SPELLINGS
from migrate.workflow import planning, writing

PRELUDE = "#include <torch/torch.h>\n#include <vector>\n"
FUNCTION = "auto f(at::Tensor t, at::Tensor u, int64_t n) {{\n{}\n}}\n"


@dataclass
class Outcome:
    files: dict
    findings: list
    problems: list

    @property
    def text(self):
        return next(iter(self.files.values())).decode()

    @property
    def reported(self):
        return [finding for finding in self.findings if finding.status != "fixed"]


@pytest.fixture
def apply(tmp_path_factory):
    """Migrate a file or a folder of them, and check that a second pass changes nothing."""

    def apply(files, release="0.4", **options):
        folder = tmp_path_factory.mktemp("project")
        files = files if isinstance(files, dict) else {"op.cu": files}
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(dedent(content).encode() if isinstance(content, str) else content)
        request = planning.Request([folder], SPELLINGS.get(release), **options)
        first = planning.plan(request, all_rules())
        writing.write(first)
        assert not planning.plan(request, all_rules()).changes
        assert not [finding for finding in first.findings if "failed here" in finding.message]
        return Outcome({name: (folder / name).read_bytes() for name in files}, first.findings, first.problems)

    return apply


@pytest.fixture
def in_function(apply):
    """Migrate statements that have the tensors `t` and `u` and the number `n`; give them back, and what is reported."""

    def in_function(statements, release="0.4", above=""):
        # The same words in a comment and in a string must come through every rule untouched.
        line = " ".join(statements.split()).replace("*/", "")
        decoys = f'// {line}\n/* {line} */\nconst char* text = R"x({line})x";\n'
        outcome = apply(PRELUDE + above + "\n" + decoys + FUNCTION.format(statements), release)
        assert not outcome.problems and decoys in outcome.text
        return outcome.text.partition("int64_t n) {\n")[2].removesuffix("\n}\n"), outcome.reported

    return in_function
