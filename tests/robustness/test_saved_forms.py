"""Files as people save them give the result of clean ones, or a message that names the cause."""

import json

import pytest

from tests.notebooks.test_notebooks import notebook

# It needs an import, a helper, a new block and an edit after text that is not ASCII.
OLD = """\
from torch import Tensor
from torch.autograd import Variable


def test(model, data):
    x = Variable(data, volatile=True)
    out = model(x)  # WORD
    print("WORD", out.sum().data[0], Tensor([0.5]).round())
"""
NEW = '''\
import torch
from torch import Tensor


def round_half_away(x):
    """Round halves away from zero, as PyTorch 0.4 did; today they go to the even neighbour."""
    return torch.where(x.frac().abs() == 0.5, x.trunc() + x.sign(), x.round())


@torch.no_grad()
def test(model, data):
    x = data
    out = model(x)  # WORD
    print("WORD", out.sum().item(), round_half_away(Tensor([0.5])))
'''
DROPOUT = b"import torch.nn.functional as F\ny = F.dropout(x)\n"
TEXT_FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "bom and crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "no final newline": lambda text: text.rstrip().encode(),
    "trailing spaces": lambda text: text.replace("\n", " \n").encode(),
    "other scripts": lambda text: (text + "# größer, 模型, модель 👩‍🔬\n").encode(),
}


def report(project, *options):
    return json.loads(project.invoke("check", ".", "--format", "json", *options).stdout)


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("encoding", "word"),
    [
        ("utf-8-sig", "👩‍🔬\u2028\xa0"),
        ("cp1252", "größer€"),
        ("koi8-r", "модель"),
        ("gbk", "模型"),
        ("shift_jis", "表ソ"),
    ],
)
def test_source(encoding, word, newline, project):
    def saved(text):
        declaration = "" if encoding == "utf-8-sig" else f"#!/usr/bin/env python\n# -*- coding: {encoding} -*-\n"
        return (declaration + text).replace("WORD", word).replace("\n", newline).encode(encoding)

    name = "my models [v2]/größer 模型.py"
    result = project.write({name: saved(OLD)}).apply()
    assert (project.root / name).read_bytes() == saved(NEW) and result["changed"] == [name]
    [finding] = [finding for finding in result["findings"] if finding["rule"] == "scalar-subscript"]
    assert finding["column"] == len(f'    print("{word}", ') + 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_notebook(encoding, newline, project):
    def saved(text):
        cells = ["%matplotlib inline\n", text.replace("WORD", "模型\u2028")]
        document = notebook(*(cell.replace("\n", newline) for cell in cells), as_lines=False)
        return json.dumps(document, indent=1, ensure_ascii=False).replace("\n", newline).encode(encoding)

    project.write({"Copy of größer (1).ipynb": saved(OLD)}).apply()
    assert (project.root / "Copy of größer (1).ipynb").read_bytes() == saved(NEW)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"code"', '"Code"', "cell 2 has the unknown type 'Code'"),
        ('"python"', '"sos"', "it imports torch, but its metadata give the language as 'sos'"),
        ('"metadata": {}', '"metadata": {},', "line 1 column"),
    ],
)
def test_a_notebook_is_never_passed_over_in_silence(old, new, cause, project):
    project.write({"a.ipynb": json.dumps(notebook(OLD)).replace(old, new)})
    [finding] = report(project, "--from", "0.3")["findings"]
    assert (finding["rule"], finding["status"]) == ("invalid-syntax", "review") and cause in finding["message"]


@pytest.mark.parametrize("form", TEXT_FORMS)
def test_configuration_and_gitignore(form, project):
    saved = TEXT_FORMS[form]
    settings = '[tool.torch-migrate]\nexclude = ["старое/"]\nfrom = "0.3"\n'
    project.write(dict.fromkeys(["a.py", "старое/a.py", "my builds/a.py", "模型.py"], DROPOUT))
    project.write({"pyproject.toml": saved(settings), ".gitignore": saved("my builds/\n模型.py\n")})
    result = report(project)
    assert (result["from"], result["changed"]) == ("0.3.1", ["a.py"])


@pytest.mark.parametrize(
    "saved",
    [*TEXT_FORMS.values(), lambda text: text.encode("utf-16"), lambda text: (text + "# größer\n").encode("cp1252")],
)
def test_requirements(saved, project):
    result = report(project.write({"requirements.txt": saved("torch==0.3.1\nnumpy\n"), "a.py": DROPOUT}))
    assert (result["from"], result["changed"]) == ("0.3.1", ["a.py", "requirements.txt"])
    assert [finding["rule"] for finding in result["findings"]] == ["dropout-default", "old-pin"]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_configuration_that_is_not_utf_8_is_named(encoding, project):
    result = project.write({"pyproject.toml": "# größer\n".encode(encoding), "a.py": DROPOUT}).invoke("check", ".")
    assert result.exit_code == 2 and "pyproject.toml: 'utf-8' codec can't decode" in result.stderr
