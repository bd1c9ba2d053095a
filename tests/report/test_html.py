"""What the page holds, read without a browser."""

import json
import math
import os
import re
import stat
from dataclasses import replace
from pathlib import Path

import pytest

from migrate.errors import UserError
from migrate.harness.verdict import Cause, Curve, Difference, Hazard, History, Location, Result, Seen
from migrate.release import Release
from migrate.report.html import destination
from migrate.report.html.matching import changed_words
from migrate.report.html.plot import BOTTOM, LEFT, RIGHT, TOP, plot
from migrate.rewrite.outcome import Problem
from migrate.sources.pairing import paired
from migrate.workflow.planning import Request, plan
from tests.report.html_support import HOSTILE, comparison, finding, hostile_page, migration, page, verdict
from tests.support import DEFAULT_RULES, failed_run

OLD = "import torch\nloss = torch.autograd.Variable(torch.ones(2)).sum()\nprint(loss.data[0])\n"


def notebook(*sources):
    cells = [{"cell_type": "markdown" if text.startswith("# ") else "code", "source": text} for text in sources]
    return json.dumps({"cells": cells, "nbformat": 4}, indent=1).encode()


def migrated(folder, files):
    for name, content in files.items():
        (folder / name).write_bytes(content)
    return page(folder, plan(Request([folder], Release.V0_3_1), DEFAULT_RULES))


def changed_rows(document):
    return [[half.text for half in row.children] for row in document.all(".changed")]


def test_an_edit_has_its_words_rule_and_evidence(tmp_path):
    found = finding(
        tmp_path / "a.py", 2, "assignment-shape", evidence="`value` was [16], target [16, 1]", from_run=True
    )
    files = {"a.py": (b"x = 1\nmemory[rows] = value\n", b"x = 1\nmemory[rows] = value.unsqueeze(1)\n")}
    document = page(tmp_path, migration(tmp_path, files, [found]))
    assert changed_rows(document) == [["memory[rows] = value", "memory[rows] = value.unsqueeze(1)"]]
    assert (document.texts("del"), document.texts("ins")) == ([], [".unsqueeze(1)"])
    (remark,) = document.all(".remark")
    assert remark.texts(".rule") == ["assignment-shape"] and remark.texts("code") == ["value"]
    assert remark.texts(".evidence") == ["from the run value was [16], target [16, 1]"]
    assert "copied element by element" in document.one("#rules").text
    assert document.texts(".verdict") == ["Not verified"]


def test_what_needs_thought_comes_before_hundreds_of_edits(tmp_path):
    files = {f"{name}.py": (b"a.data[0]\n" * 150, b"a.item()\n" * 150) for name in "ab"}
    findings = [finding(tmp_path / name, line) for name in files for line in range(1, 151)]
    (tmp_path / "z.py").write_text("half = n / 2\n")
    findings += [
        finding(tmp_path / "b.py", 9, "narrow-sum", message="this wrapped, a bug that is kept"),
        finding(tmp_path / "z.py", 1, "integer-division", "review", likely_edit="n // 2"),
    ]
    whole = migration(tmp_path, files, findings, problems=[Problem(tmp_path / "big.py", 1, "larger than the limit")])
    whole.runs, whole.unreached = [failed_run("python a.py", "KeyError: 'data'")], [tmp_path / "b.py"]
    document = page(tmp_path, whole)
    attention = document.all("section")[0]
    assert attention.texts(".badge") == ["error", "error", "review", "kept bug"]
    assert attention.texts("pre") == ["KeyError: 'data'", "half = n / 2", "n // 2", "a.data[0]", "a.item()"]
    assert "never reached 1 file" in attention.text
    assert document.texts(".path") == ["big.py", "z.py", "b.py", "a.py"]
    assert len(document.all(".remark")) == 303
    ids = [node.attributes["id"] for node in document.walk() if "id" in node.attributes]
    assert len(ids) == len(set(ids)) and {link.attributes["href"][1:] for link in document.all("a")} <= set(ids)


def test_many_places_of_one_rule_are_one_item(tmp_path):
    findings = [finding(tmp_path / "gone.py", line, status="review", message="look here") for line in range(1, 41)]
    (item,) = page(tmp_path, migration(tmp_path, {}, findings)).one("#attention").all("article")
    assert item.text.count("look here") == 1 and item.texts("summary") == ["37 more"] and len(item.all("li")) == 40


def test_what_is_said_twice_of_a_line_is_shown_once_and_counted_twice(tmp_path):
    findings = [replace(finding(tmp_path / "a.py", 1), column=column) for column in (3, 14)]
    document = page(
        tmp_path, migration(tmp_path, {"a.py": (b"f(a.data[0], b.data[0])", b"f(a.item(), b.item())")}, findings)
    )
    assert document.one(".remark").texts(".badge") == ["fixed 2"] and "fixed (2)" in document.texts("option")


@pytest.mark.parametrize(("on_disk", "quoted"), [("half = n / 2", ["half = n / 2"]), ("something_else()", [])])
def test_a_finding_never_stands_beside_other_code_than_its_own(tmp_path, on_disk, quoted):
    (tmp_path / "a.py").write_text(on_disk)
    found = finding(tmp_path / "a.py", 1, status="review", source_line="half = n / 2")
    document = page(tmp_path, migration(tmp_path, {}, [found]))
    assert document.texts("pre") == quoted and len(document.all(".remark")) == 1


def test_a_dry_run_does_not_claim_to_have_fixed_anything(tmp_path):
    whole = migration(tmp_path, {"a.py": (b"a\n", b"b\n")}, [finding(tmp_path / "a.py", 1)])
    document = page(tmp_path, whole, written=False)
    assert "would make 1 edit" in document.one("header").text and "fixed" not in document.one("main").text


@pytest.mark.parametrize(
    "spelled",
    [lambda raw: raw.replace(b"\n", b"\r\n"), lambda raw: raw.replace(b"\n", b"\r"), b"\xef\xbb\xbf".__add__],
)
def test_line_endings_and_a_bom_leave_no_trace(tmp_path, spelled):
    clean = migrated(tmp_path, {"a.py": OLD.encode()}).one("#code")
    assert changed_rows(clean) == [["print(loss.data[0])", "print(loss.item())"]]
    assert migrated(tmp_path, {"a.py": spelled(OLD.encode())}).one("#code").text == clean.text


def test_notebooks_python_2_and_cuda(tmp_path):
    files = {
        "book.ipynb": notebook("# Title", "%matplotlib inline\nimport torch", OLD, "def broken(:"),
        "old.py": b"# coding: latin-1\nimport torch\nprint 'caf\xe9'\n",
        "op.cu": b"#include <torch/extension.h>\n// \xff\nvoid f(at::Tensor x) { k<<<1, 1>>>(x.data<float>()); }\n",
    }
    book, old, native = migrated(tmp_path, files).all(".file")
    assert changed_rows(book) == [["print(loss.data[0])", "print(loss.item())"]]
    assert book.texts(".cell") == ["cell 3cell 3", "cell 4cell 4"] and "cell_type" not in book.text
    assert [hunk.texts(".rule") for hunk in book.all(".hunk")] == [["scalar-subscript"], ["invalid-syntax"]]
    assert changed_rows(old) == [["print 'café'", "print('café')"]]
    assert native.texts("ins") == ["data_ptr"] and "// \\xff" in native.text and "k<<<1, 1>>>" in native.text


def test_users_text_stays_text(tmp_path):
    document = hostile_page(tmp_path)
    assert (len(document.all("script")), len(document.all("style")), document.all("img")) == (1, 1, [])
    assert not [name for node in document.walk() for name in node.attributes if re.match("on|src|style", name)]
    shown = HOSTILE.replace("\x1b", "\\x1b").replace("\0", "\\x00").replace("\u202e", "\\u202e")
    shown = shown.replace("\ud800", "\\ud800").replace("\udcff", "\\xff")
    assert all(shown in document.one(part).text for part in ("#attention", "#verification", "#code", "#basis"))
    (policy,) = (meta.attributes["content"] for meta in document.all("meta") if "http-equiv" in meta.attributes)
    assert policy.startswith("default-src 'none'") and "unsafe" not in policy


def test_a_line_of_data_is_cut_around_its_edit(tmp_path):
    data = b"1, " * 100_000
    document = page(tmp_path, migration(tmp_path, {"a.py": (b"[%sx.data[0]]" % data, b"[%sx.item()]" % data)}))
    assert document.texts("ins") == ["item()"] and len(document.one("#code").text) < 2000


@pytest.mark.parametrize(
    ("old", "new", "pairs"),
    [
        (["y = f(x)"], ["with torch.no_grad():", "    y = f(x)"], [(None, 0), (0, 1)]),
        (["y = f(x, volatile=True)", "z"], ["with g():", "    y = f(x)", "z"], [(None, 0), (0, 1), (1, 2)]),
        (["import a", "b = c(d)"], ["b = c(d, e)"], [(0, None), (1, 0)]),
        (["def show(name, (a, b)):"], ["def half(a, b):", "def show(name, pair):"], [(None, 0), (0, 1)]),
        ([], ["a"], [(None, 0)]),
    ],
)
def test_a_line_stands_beside_what_became_of_it(old, new, pairs):
    assert list(paired(old, new)) == pairs


def test_only_the_words_that_changed_are_marked():
    old, new = changed_words("f(a.data[0], total / n)", "f(a.item(), total // n)")
    assert [[piece.text for piece in side if piece.changed] for side in (old, new)] == [["data[0]"], ["item()", "/"]]


def test_the_matrix_never_shows_a_device_that_did_not_run(tmp_path):
    document = page(tmp_path, verdict=verdict(comparison()))
    assert document.one(".matrix").texts("td") == ["equivalent", "not run (no GPU)", "not run (no GPU)"]
    assert not document.all("svg") and "nothing to plot" in document.text
    on_both = verdict(
        comparison(),
        comparison(first="before on cuda", second="after on cuda", result=Result.NOT_COMPARED),
        comparison(first="after on cpu", second="after on cuda", result=Result.DIFFERENT),
        devices={"cpu": "ran", "cuda": "ran"},
    )
    document = page(tmp_path, verdict=on_both)
    assert document.one(".matrix").texts("td") == ["equivalent", "could not compare", "different"]
    assert document.texts(".verdict") == ["Different"] and len(document.one("#attention").all("article")) == 2


def test_a_difference_is_shown_in_the_code_of_each_side(tmp_path):
    """The port added a cell. A run counts the lines of all cells, and one for each boundary."""
    files = {
        "before": {"a.ipynb": notebook("half = n / 2\nprint(half)")},
        "after": {"a.ipynb": notebook("import os", "half = n / 2\nprint(half, flush=True)")},
    }
    first, second = Seen(Location("a.ipynb", 3), text="3"), Seen(Location("a.ipynb", 5), text="3.5")
    causes = (Cause("integer-division", Location("a.ipynb", 2)),)
    difference = Difference("printed", "the printed output differs", None, first, second, causes=causes)
    hazard = Hazard("empty-layer", Location("a.ipynb", 4), "after", "no channels", "Check it.")
    judged = verdict(comparison(result=Result.DIFFERENT, difference=difference), files=files, hazards=(hazard,))
    judged = replace(judged, coverage=replace(judged.coverage, edited=2, missed=(Location("a.ipynb", 2),)))
    document = page(tmp_path, verdict=judged)
    item = document.one("#attention").all("article")[0]
    assert item.texts(".spot") == ["a.ipynb:cell 1:2", "a.ipynb:cell 2:2", "a.ipynb:cell 1:1"]
    assert item.texts("pre") == ["print(half)", "print(half, flush=True)", "half = n / 2"]
    statuses = [remark.attributes["data-status"] for remark in document.all(".remark")]
    assert statuses == ["not run", "likely cause", "hazard", "differs"]


def test_the_plots_hold_what_was_measured_and_no_more(tmp_path):
    before, after = Curve((1, 2, 3, 4), (4.0, 3.0, 2.0, 1.0)), Curve((1, 2, 3), (4.0, 3.5, math.nan))
    history = History(before, after, {"outputs": Curve((1, 2, 3), (0.0, 0.5, math.inf))}, in_step=True)
    document = page(tmp_path, verdict=verdict(comparison(history=history)))
    loss, error = document.all("figure")
    assert loss.texts("title")[4:] == [f"after on cpu, step {n}" for n in ("1: 4", "2: 3.5", "3: nan")]
    assert [len(line.attributes["points"].split()) for line in loss.all("polyline")] == [4, 2]
    assert "NaN" in loss.texts("text") and {"0", "∞"} < set(error.texts("text"))
    assert error.texts(".key") == ["outputs"] and "took over the parameters" in document.text
    assert document.one(".numbers").all("tr")[-1].texts("td") == ["4", "1", "", ""]


@pytest.mark.parametrize("logarithmic", [False, True])
@pytest.mark.parametrize(
    "values",
    [(0.0,), (1.0, 1.0), (1.0, 1 + 1e-15), (5e-324, 0.0), (1e-30, 1.7e308), (math.nan, math.inf), (0.25, 0.26, 7.0)],
)
def test_any_value_lands_inside_the_plot(values, logarithmic):
    values = values if logarithmic else (*values, -values[-1])
    drawn = plot({"a": Curve(tuple(range(1, len(values) + 1)), values)}, len(values), None, logarithmic=logarithmic)
    dots = drawn.series[0].dots
    assert len(dots) == len(values) and all(LEFT <= dot.x <= RIGHT and TOP <= dot.y <= BOTTOM for dot in dots)
    assert len({tick.label for tick in drawn.y_ticks}) == len(drawn.y_ticks)


def test_a_value_lies_on_the_line_that_has_its_label():
    for values, labels in (((0.5, 1.0, 2.0), ("0.5", "1", "2")), ((1e-4, 1.0, 10.0), ("1e-4", "1", "1e1"))):
        drawn = plot({"a": Curve((1, 2, 3), values)}, 3, None)
        heights = {tick.label: tick.at for tick in drawn.y_ticks}
        assert [dot.y for dot in drawn.series[0].dots] == [heights[label] for label in labels]


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("train.py", "an .html file"),
        ("link.html", "an .html file"),
        ("missing/out.html", "No such file"),
        ("train.py/out.html", "Not a directory"),
        ("folder.html", "not a regular file"),
        ("x" * 300 + ".html", "too long"),
    ],
)
def test_a_path_that_will_not_do_is_refused(tmp_path, name, reason):
    (tmp_path / "train.py").write_text("kept")
    (tmp_path / "link.html").symlink_to("train.py")
    (tmp_path / "folder.html").mkdir()
    with pytest.raises(UserError, match=reason):
        destination.require_writable(tmp_path / name)
    assert sorted(os.listdir(tmp_path)) == ["folder.html", "link.html", "train.py"]


def test_the_page_is_written_whole_or_not_at_all(tmp_path, monkeypatch):
    path, usual = tmp_path / "out.html", tmp_path / "usual"
    usual.touch()
    destination.write(path, "first")
    assert stat.S_IMODE(path.stat().st_mode) == stat.S_IMODE(usual.stat().st_mode)

    def fill_the_disk(self, content):
        self.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(UserError, match="No space"):
        destination.write(path, "second")
    assert path.read_text() == "first" and sorted(os.listdir(tmp_path)) == ["out.html", "usual"]


def test_a_modernising_edit_has_a_status_of_its_own(tmp_path):
    document = migrated(tmp_path, {"a.py": b"import torch\ntorch.nn.L1Loss(size_average=False).zero_grad()\n"})
    assert set(document.texts(".badge")) == {"fixed", "modernising"}
