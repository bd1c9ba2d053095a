"""Which files are migrated, and that nothing in them is lost."""

import json
import subprocess
import sys

import pytest
from click.testing import CliRunner

from codemods import rules_by_area
from migrate.cli import cli
from migrate.native import NativeRule
from migrate.native.engine import rewrite_native
from migrate.rewrite import ALWAYS, fixed
from migrate.sources.source import LARGEST_FILE

OLD = "long f(at::Tensor t) { return t.toCLong(); }\n"
NEW = "long f(at::Tensor t) { return t.item<int64_t>(); }\n"
RULES = rules_by_area()["native"]


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.name)
def test_the_example_of_each_rule(apply, rule):
    name = "setup.py" if rule.language == "python" else "op.cu"
    outcome = apply({name: rule.before + "\n"}, select=[rule.name])
    assert outcome.text == (rule.after or rule.before) + "\n"
    assert {finding.rule for finding in outcome.findings} == {rule.name}


def test_the_python_engine_finds_no_handlers_on_native_rules():
    assert not any(rule.interests for rule in RULES if rule.language == "cpp")


def test_only_files_that_use_torch_count(apply):
    use = "long f() { return g().toCLong(); }\n"
    files = {
        "src/direct.cc": '#include "../include/outer.h"\n' + use,
        "src/by_include_path.cuh": "#include <lib/inner.hpp>\n" + use,
        "include/outer.h": '#include "outer.h"\n#include "lib/inner.hpp"\n',
        "include/lib/inner.hpp": "#include <ATen/ATen.h>\n",
        "other.cpp": '// #include <ATen/ATen.h>\nconst char* s = "at::Tensor";\n' + use,
        "huge.h": "x" * (LARGEST_FILE + 1),
    }
    outcome = apply(files)
    assert {finding.path.name for finding in outcome.findings} == {"direct.cc", "by_include_path.cuh"}
    assert outcome.files["other.cpp"].decode() == files["other.cpp"] and not outcome.problems


@pytest.mark.parametrize("start", [b"\xef\xbb\xbf", b"// caf\xe9 \xff\r\n", "// 卷积\r\n".encode()])
def test_every_other_byte_stays(apply, start):
    before = start + b"#include <ATen/ATen.h>\r\n\x0c\r\nint f(at::Tensor t) {\r\n\treturn THCCeilDiv(1, 2);  \r\n}"
    after = before.replace(b"THCCeilDiv", b"at::ceil_div").replace(b".h>\r\n", b".h>\r\n#include <ATen/ceil_div.h>\r\n")
    assert apply({"op.cpp": before}).files["op.cpp"] == after


def test_macro_bodies_and_macro_arguments_are_code(apply):
    text = """
        #include <ATen/ATen.h>
        #define EACH(T, X, CODE) /* X.data<T>() */ \\
          T* X##_data = X.data<T>(); \\
          puts(#X ".data<T>()"); CODE  // X.data<T>()
        void f(at::Tensor t) { EACH(int64_t, t, { for (;;) g(t.data<int>()); }); }
    """
    lines = apply(text).text.splitlines()
    assert [line.count("data_ptr") for line in lines] == [0, 0, 0, 1, 0, 1]
    assert lines[3] == "  T* X##_data = X.data_ptr<T>(); \\"


def test_code_for_other_versions_of_torch_stays(apply):
    text = f"#if 0\n{OLD}#else\n%s#endif\n#if TORCH_VERSION_MAJOR < 1\n{OLD}#endif\n"
    assert apply(text % OLD).text == text % NEW


def test_ignore_comments(apply):
    text = """
        void f(at::Tensor t) {
          t.toCLong();  // torch-migrate: ignore[cpp-renamed-api]
          g(t.toCLong(),
            1);  /* torch-migrate: ignore */
          t.toCLong();  // torch-migrate: ignore[cpp-thc]
          g("// torch-migrate: ignore", t.toCLong());
        }
    """
    assert [finding.line for finding in apply(text).findings] == [6, 7]


def test_a_comment_in_the_way_turns_a_fix_into_a_review(apply):
    text = "bool f(at::Tensor t) { return t.type() /* why */ .is_cuda(); }"
    outcome = apply(text)
    assert outcome.text == text and "a comment stands in the way" in outcome.reported[0].message


def test_findings_point_at_the_original_lines(apply):
    text = "#include <THC/THC.h>\nextern THCState* state;\n\nvoid f(int é) { g(THCudaMalloc(state, é)); }\n"
    assert [(finding.line, finding.column) for finding in apply(text).findings] == [(1, 1), (2, 1), (4, 19)]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (OLD + "x" * LARGEST_FILE, "larger than"),
        (OLD.encode("utf-16"), "UTF-16"),
        (OLD + "int n = " + "(" * 5000 + "1" + ")" * 5000 + ";", "nested more than"),
    ],
    ids=["large", "utf-16", "deep"],
)
def test_a_file_past_a_limit_is_named_and_the_others_are_done(apply, content, cause):
    outcome = apply({"good.cpp": OLD, "bad.cpp": content})
    (problem,) = outcome.problems
    assert outcome.text == NEW and problem.path.name == "bad.cpp" and cause in problem.message


def test_long_chains_and_syntax_errors_are_ordinary(apply):
    rest = "int g(int n) { " + "if (n) n++; else " * 400 + "return n" + " + 1" * 400 + "; }\n@ ) } 'x\n"
    assert apply(OLD + rest).text == NEW + rest


def rewritten_to(parts, tmp_path, text="at::Tensor f() { return n; }\n"):
    rule = NativeRule("faulty", "", "", "", releases=ALWAYS)
    rule.on_name("n")(lambda code, name: fixed(name, "", code.edit.replace(name, *parts(name))))
    (tmp_path / "op.cpp").write_text(text)
    return rewrite_native([tmp_path / "op.cpp"], None, [rule])


def test_output_that_parses_worse_is_refused(tmp_path):
    result = rewritten_to(lambda name: ["(("], tmp_path)
    assert (result.changes, result.findings) == ([], []) and "parse worse" in result.problems[0].message


def test_a_rule_that_never_settles_changes_nothing(tmp_path):
    result = rewritten_to(lambda name: [name, " + 1"], tmp_path)
    assert not result.changes and not result.findings and "never end" in result.problems[0].message


def test_the_commands_take_a_native_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "op.cpp").write_text(OLD)
    dry_run = CliRunner().invoke(cli, ["apply", "--dry-run", "op.cpp"])
    assert dry_run.exit_code == 1 and f"-{OLD}+{NEW}" in dry_run.stdout
    applied = CliRunner().invoke(cli, ["apply", "--format", "json", "."])
    assert (applied.exit_code, (tmp_path / "op.cpp").read_text()) == (0, NEW)
    assert [finding["rule"] for finding in json.loads(applied.stdout)["findings"]] == ["cpp-renamed-api"]


def test_a_project_without_torch_extensions_does_not_load_the_parser(tmp_path):
    (tmp_path / "main.py").write_text("import torch\n")
    (tmp_path / "plain.cpp").write_text("int main() {}\n")
    script = (
        "import sys; from migrate.cli import cli\n"
        "try: cli(['check', '--from', '0.4', sys.argv[1]])\n"
        "finally: print('tree_sitter' in sys.modules)"
    )
    done = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True)
    assert (done.returncode, done.stdout.splitlines()[-1]) == (0, "False")


def test_output_that_lost_a_comment_is_refused(tmp_path):
    result = rewritten_to(lambda name: ["m //"], tmp_path, "at::Tensor f() { return n /* why */\n; }\n")
    assert not result.changes and "a comment would be lost" in result.problems[0].message
