"""Migrate a snippet with one rule, so that no other can change the text."""

import ast
from pathlib import Path
from tempfile import TemporaryDirectory
from textwrap import dedent

from migrate.release import SPELLINGS
from migrate.workflow import planning, writing
from tests.codemods.traced import trace_snippets
from tests.support import PRELUDE, RULES, Migrated

# The file that a snippet is put in, and what stands before and after it.
SETTINGS = {
    "cpp": ("op.cu", "#include <torch/torch.h>\nauto f(at::Tensor t, at::Tensor u, int64_t n) {\n", "\n}\n"),
    "python2": ("main.py", "", "\n"),
    "requirements": ("requirements.txt", "", "\n"),
}


class Alone:
    def __init__(self, name, traces=None):
        self.rule, self.traces = RULES[name], traces
        self.release = self.rule.releases[0].value

    def after_running(self, snippets, folder):
        """The snippets are traced together, since each run has to import torch."""
        snippets = [_tidied(snippet) for snippet in snippets]
        programs = trace_snippets([snippet + "\nr = 0" for snippet in snippets], self.release, folder)
        assert not [program.result for program in programs if "error" in program.result]
        return Alone(self.rule.name, {code: program.trace for code, program in zip(snippets, programs, strict=True)})

    def assert_rewrites(self, before, after):
        text, findings = self._migrated(before)
        assert text == _tidied(after)
        assert {finding.status for finding in findings} - {"note"} == {"fixed"}

    def assert_reports(self, code, status, saying):
        text, findings = self._migrated(code)
        assert text == _tidied(code)
        assert {(finding.rule, finding.status) for finding in findings} == {(self.rule.name, status)}
        assert any(saying in finding.message for finding in findings)

    def assert_leaves(self, code):
        assert self._migrated(code) == (_tidied(code), [])

    def _migrated(self, code):
        code = _tidied(code)
        if self.rule.language in SETTINGS:
            return self._on_disk(code)
        return self._in_memory(code)

    def _in_memory(self, code):
        traces = self.traces and {"main.py": self.traces[code]}
        result = Migrated({"main.py": PRELUDE + code + "\n"}, self.release, [self.rule], traces)
        return (_without_helpers(result.body, code), result.findings)

    def _on_disk(self, code):
        name, head, tail = SETTINGS[self.rule.language]
        with TemporaryDirectory() as temporary:
            folder = Path(temporary)
            (folder / name).write_text(head + code + tail)
            rules = {self.rule}
            if self.rule.language == "python2":
                # A file is judged by those that import it, and Python 2 is not read at all without the syntax rule.
                rules.add(RULES["python2-syntax"])
                (folder / "caller.py").write_text("import main\nprint 'old'\n")
            plan = planning.plan(planning.Request([folder], SPELLINGS[self.release]), list(rules))
            writing.write(plan)
            text = (folder / name).read_text()
        for line in head.splitlines(keepends=True):  # an include may come between them
            text = text.replace(line, "", 1)
        findings = [finding for finding in plan.findings if (finding.path.name, finding.rule) == (name, self.rule.name)]
        return (_without_helpers(text.removesuffix(tail), code), findings)


def assert_no_rule_minds(code):
    result = Migrated({"main.py": code + "\n"}, "0.4")
    assert (result.text, result.findings) == (code + "\n", [])


def _tidied(code):
    return dedent(code).strip()


def _without_helpers(text, before):
    """What the rule defined in the file is cut down to `<its name>`, and blank lines are dropped."""
    try:
        statements = ast.parse(text).body
    except SyntaxError:  # C++, or requirements
        return text
    lines = text.splitlines()
    for node in reversed(statements):
        if isinstance(node, ast.FunctionDef | ast.ClassDef) and f" {node.name}" not in before:
            lines[node.lineno - 1 : node.end_lineno] = [f"<{node.name}>"]
    return "\n".join(line for line in lines if line)
