"""What must hold for any program. For a longer search: TORCH_MIGRATE_SEEDS=5000 pytest tests/robustness"""

import ast
import builtins
import itertools
import json
import os
import re
import symtable
from collections import Counter
from random import Random

import pytest

from migrate.rewrite.engine import rewrite
from migrate.rewrite.proposals import FAULT
from migrate.sources.source import Source
from migrate.sources.syntax import parse
from migrate.workflow.planning import Request, plan
from tests.notebooks.test_notebooks import notebook
from tests.robustness.layouts import laid_out, plainly
from tests.robustness.programs import old_program, with_other_names, without_torch
from tests.support import DEFAULT_RULES, ROOT, RULES, WITH_TIDYING

SEEDS = range(int(os.getenv("TORCH_MIGRATE_SEEDS", "60")))

pytestmark = pytest.mark.filterwarnings("ignore::SyntaxWarning")


class Outcome:
    """One program's migration, which is checked to be sound."""

    def __init__(self, text, program, rules):
        source = Source(ROOT / "main.py", text)
        source.dialect = program.dialect
        result = rewrite([source], ROOT, program.release, rules)
        self.source = result.changed.get(source, source)
        self.reviews = Counter((f.rule, f.message) for f in result.findings if f.status == "review")
        assert not result.problems, result.problems[0].message
        assert not (faults := [why for _, why in self.reviews if FAULT in why or "in its way" in why]), faults
        assert Counter(source.comments.values()) <= Counter(self.source.comments.values()), "a comment was lost"
        assert undefined(self.source.tree) <= undefined(source.tree), "a name is undefined"
        assert len(set(re.findall(r"\r\n|\r|\n", text + self.source.text))) <= 1, "line endings are mixed"


def meaning(source):
    """Wherever imports and helpers were put, and without the `pass` that can stand for a deleted statement."""
    body = source.tree.body
    movable = [node for node in body if isinstance(node, ast.Import | ast.ImportFrom) or is_helper(node)]
    texts = [*sorted(map(ast.unparse, movable)), *(ast.unparse(node) for node in body if node not in movable)]
    return [line for text in texts for line in text.splitlines() if line.strip() not in ("", "pass")]


def is_helper(node):
    return isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node)


def undefined(tree):
    """Compiles it too."""
    compile(text := ast.unparse(tree), "<program>", "exec")
    tables = [symtable.symtable(text, "<program>", "exec")]
    for table in tables:
        tables += table.get_children()
    symbols = [symbol for table in tables for symbol in table.get_symbols() if symbol.is_global()]
    bound = {s.get_name() for s in symbols if s.is_assigned() or s.is_imported()}
    return set() if "import *" in text else {s.get_name() for s in symbols} - bound - vars(builtins).keys()


def choose_rules(random):
    return [rule for rule in RULES.values() if not rule.tidies] if random.random() < 0.2 else DEFAULT_RULES


@pytest.mark.parametrize("seed", SEEDS)
def test_layout_changes_no_edit_unless_a_review_says_why(seed):
    random = Random(seed)
    program, rules = old_program(random), choose_rules(random)
    plain, text = plainly(program.tree), laid_out(program.tree, random)
    print(text)
    assert ast.dump(parse(text, "laid out")) == ast.dump(parse(plain, "plain"))
    expected, actual = Outcome(plain, program, rules), Outcome(text, program, rules)
    # Where a layout stands in the way of making a Function static, a base class does the same job.
    is_explained = actual.reviews - expected.reviews or "InstanceFunction" in actual.source.text
    assert meaning(actual.source) == meaning(expected.source) or is_explained, "other edits"
    assert {rule for rule, _ in expected.reviews} <= {rule for rule, _ in actual.reviews}, "a review is missing"


@pytest.mark.parametrize("seed", SEEDS)
def test_tidying_is_sound_in_any_layout_and_changes_no_review(seed):
    random = Random(seed)
    program = old_program(random)
    print(text := laid_out(program.tree, random))
    assert Outcome(text, program, WITH_TIDYING).reviews == Outcome(text, program, DEFAULT_RULES).reviews


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_other_names_and_aliases_change_no_edit(seed):
    random = Random(seed)
    program, rules = old_program(random), choose_rules(random)
    print(text := plainly(with_other_names(program.tree, random)))
    expected, actual = Outcome(plainly(program.tree), program, rules), Outcome(text, program, rules)
    restored = (re.sub(r"(?<= )(\w+) as \1\b", r"\1", re.sub("_é|_模", "", line)) for line in meaning(actual.source))
    assert sorted(restored) == sorted(meaning(expected.source)) or actual.reviews.total() > expected.reviews.total(), (
        "other edits"
    )


@pytest.mark.parametrize("seed", SEEDS[::3])
def test_code_without_torch_is_left_byte_for_byte(seed, tmp_path):
    random = Random(seed)
    text = laid_out(without_torch(old_program(random).tree), random)
    print(text)
    (tmp_path / "main.py").write_bytes(text.encode())
    migration = plan(Request([tmp_path]), DEFAULT_RULES)
    assert (migration.changes, migration.findings, migration.problems) == ([], [], [])


@pytest.mark.parametrize("seed", SEEDS[::5])
def test_a_notebook_gets_the_edits_of_a_script(seed):
    random = Random(seed)
    program = old_program(random)
    cuts = sorted({0, *random.choices(range(len(program.tree.body)), k=3)})
    parts = [ast.Module(program.tree.body[start:end], []) for start, end in itertools.pairwise([*cuts, None])]
    cells = [random.choice(["", "%cd data\n", "%%time\n"]) + plainly(part) for part in parts]
    print(*cells, sep="# ---\n")
    source = Source.of(ROOT / "main.ipynb", json.dumps(notebook(*cells), indent=1).encode())
    source.dialect = program.dialect
    result = rewrite([source], ROOT, program.release, DEFAULT_RULES)
    assert not result.problems
    written = json.loads(source.origin.encode(result.changed.get(source, source).text))
    lines = [line for cell in written["cells"][1:] for line in cell["source"]]
    assert [line for line in lines if line[0] == "%"] == [
        cell[: cell.index("\n") + 1] for cell in cells if cell[0] == "%"
    ]
    actual = Source(ROOT / "main.py", "\n".join(line.rstrip("\n") for line in lines if line[0] != "%"))
    # A block cannot reach across cells, so its header is repeated.
    assert set(meaning(actual)) == set(meaning(Outcome(plainly(program.tree), program, DEFAULT_RULES).source)), (
        "other edits"
    )
