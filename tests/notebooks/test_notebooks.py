import json
import subprocess

import pytest

from migrate.release import Release
from migrate.report.diff import unified_diff
from migrate.workflow.planning import Request, plan
from tests.support import DEFAULT_RULES

IMPORTS = "%matplotlib inline\nimport torch\nfrom torch.autograd import Variable"
LOSS = "!echo é\nloss = Variable(torch.ones(2)).sum()\n"
OUTPUT = {"output_type": "stream", "name": "stdout", "text": ["loss.data[0] é\n", '"source": []']}


def notebook(*sources, version="3.6.1", as_lines=True):
    cells = [{"cell_type": "markdown", "metadata": {}, "source": ["`loss.data[0]`"]}]
    for source in sources:
        source = source.splitlines(keepends=True) if as_lines else source
        cells.append({"cell_type": "code", "execution_count": 1, "metadata": {}, "outputs": [OUTPUT], "source": source})
    metadata = {"language_info": {"name": "python", "version": version}}
    return {"cells": cells, "metadata": metadata, "nbformat": 4, "nbformat_minor": 2}


def save(project, *sources, name="a.ipynb", **options):
    return project.write({name: json.dumps(notebook(*sources, **options), indent=1).encode()})


def cells(project):
    return ["".join(cell["source"]) for cell in json.loads(project.read("a.ipynb"))["cells"][1:]]


@pytest.mark.parametrize("as_lines", [True, False])
@pytest.mark.parametrize(
    "dump",
    [
        lambda document: (json.dumps(document, indent=1, ensure_ascii=False) + "\n").encode(),
        lambda document: json.dumps(document, indent="\t").replace("\n", "\r\n").encode("utf-8-sig"),
        lambda document: json.dumps(document, separators=(",", ":")).encode(),
    ],
)
def test_only_the_code_changes(project, dump, as_lines):
    before, after = (
        dump(notebook(IMPORTS, LOSS, f"# é\nprint({value}, 'é')\n\n", as_lines=as_lines))
        for value in ("loss.data[0]", "loss.item()")
    )
    [finding] = [f for f in project.write({"a.ipynb": before}).apply("--minimal")["findings"] if f["status"] == "fixed"]
    assert (project.root / "a.ipynb").read_bytes() == after
    assert (finding["cell"], finding["line"], finding["column"]) == (4, 2, 7)


@pytest.mark.parametrize(
    "source",
    [
        "%%bash\necho loss.data[0]",
        "files = !ls\nloss?\n??loss\ncd data\nif files:\n    !rm {files[0]} \\\n   more\n    %time pass",
        "text = '''\n%d\n!x\n''' \\\n  % 1\nmore = (1\n  % 2\n  != 3)",
        "",
    ],
)
def test_ipython_syntax_stays(project, source):
    assert save(project, IMPORTS, LOSS, source + "\nloss.data[0]" * (not source.startswith("%%"))).reviews() == []
    assert cells(project)[2] == source + "\nloss.item()" * (not source.startswith("%%"))


@pytest.mark.parametrize("form", ["%%time\nprint({})", "  x = 1\n  print({})", "x = 1\r\nprint({})\r\n"])
def test_forms_of_a_cell(project, form):
    findings = save(project, IMPORTS, LOSS, form.format("loss.data[0]")).apply("--minimal")["findings"]
    assert cells(project)[2] == form.format("loss.item()")
    assert [finding["line"] for finding in findings if finding["status"] == "fixed"] == [2]


def test_timed_code_gives_facts_and_is_reported_not_edited(project):
    sources = [IMPORTS, "%time loss = Variable(torch.ones(2)).sum()", "%time print(loss.data[0])", "loss.data[0]"]
    [review] = save(project, *sources).reviews()
    assert (review["cell"], review["likely_edit"]) == (4, "loss.item()")
    assert cells(project) == [*sources[:3], "loss.item()"]


def test_no_block_reaches_across_cells(project):
    pytest.importorskip("torch")
    start = "net = torch.nn.Linear(2, 2)\nx = Variable(torch.ones(1, 2), volatile=True)"
    save(project, IMPORTS, start, "y = net(x)", "z = net(y)\n!ls").apply()
    scope = {}
    for source in cells(project):
        exec("\n".join(line for line in source.split("\n") if line.strip()[:1] not in "%!"), scope)
    assert not scope["y"].requires_grad and not scope["z"].requires_grad


def test_a_broken_cell_or_file_is_named_and_the_rest_is_done(project):
    save(project, IMPORTS, "x = 1\ny = (", LOSS, "loss.data[0]").write({"b.ipynb": "version https://git-lfs"})
    assert {(review["path"], review["cell"], review["line"]) for review in project.reviews()} == {
        ("a.ipynb", 3, 2),
        ("b.ipynb", None, 1),
    }
    assert cells(project)[3] == "loss.item()"


@pytest.mark.parametrize("magic", ["%%writefile model.py", "%%file -a 'my op.cu'", "%%python3", "%%script python"])
def test_a_cell_that_is_a_program_of_its_own_is_reported(project, magic):
    program = f"{magic}\nloss.data[0]"
    [review] = save(project, IMPORTS, LOSS, program, "%%writefile notes.txt\nab", "loss.data[0]").reviews()
    assert (review["rule"], review["cell"], magic in review["message"]) == ("skipped-source", 4, True)
    assert cells(project)[2::2] == [program, "loss.item()"]


def test_other_languages_and_autosaves_stay(project):
    other = notebook("x <- c(1 2)") | {"metadata": {"kernelspec": {"language": "R"}}}
    save(project, IMPORTS, LOSS, "loss.data[0]", name=".ipynb_checkpoints/a.ipynb").write(
        {"r.ipynb": json.dumps(other)}
    )
    report = project.apply()
    assert (report["findings"], report["changed"]) == ([], [])


def test_format_3(project):
    document = {"worksheets": [{"cells": [{"cell_type": "code", "input": ["print 1"]}]}], "nbformat": 3}
    project.write({"a.ipynb": json.dumps(document)}).apply()
    assert project.read("a.ipynb") == json.dumps(document).replace("print 1", "print(1)")


@pytest.mark.parametrize(("version", "expected"), [("2.7.13", "7 // 2"), ("3.6.1", "7 / 2")])
def test_the_kernel_tells_the_python(project, version, expected):
    save(project, "7 / 2", version=version).apply()
    assert cells(project) == [expected]


def test_the_diff_applies_and_names_the_cell(project):
    save(project, IMPORTS, LOSS, "loss.data[0]")
    shown = unified_diff(plan(Request([project.root], Release.V0_3_1), DEFAULT_RULES), colour=True).decode()
    assert "@@ cell 4" in shown and "+loss.item()\x1b" in shown
    result = project.invoke("apply", ".", "--from", "0.3", "--dry-run")
    assert "@@ cell 4\n" in result.stdout
    assert "a.ipynb:cell 4:1:1:" in project.invoke("check", ".", "--from", "0.3").output
    subprocess.run(["git", "apply"], input=result.stdout_bytes, check=True)
    assert cells(project)[2] == "loss.item()"


def test_a_notebook_is_traced_and_verified_in_its_own_folder(project):
    pytest.importorskip("torch")
    hidden = "from __future__ import print_function\nloss = eval(open('loss.txt').read())"
    save(project, IMPORTS, hidden, "print(loss[0].data[0], 7 / 2)", name="sub/a.ipynb", version="2.7.13")
    project.write({"sub/loss.txt": "Variable(torch.ones(2)).sum()"})
    report = project.apply("--run", "sub/a.ipynb", "--verify")
    assert any(finding["basis"] == "run" and finding["cell"] == 4 for finding in report["findings"])
    assert [comparison["result"] for comparison in report["verify"]["comparisons"]] == ["equivalent"]
