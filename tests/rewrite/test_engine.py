import ast

import pytest

from migrate.release import Release
from migrate.rewrite import Edit, Rule, fixed
from migrate.rewrite.engine import rewrite
from migrate.sources.source import Source, Span
from tests.support import ROOT, Migrated, migrated, run


def rewritten_by(handler, text):
    rule = Rule("test", "", "", "")
    rule.on(ast.Call)(handler)
    return rewrite([Source(ROOT / "main.py", text)], ROOT, Release.V0_3_1, [rule])


def test_nested_edits_compose():
    result = migrated("n = torch.LongTensor([-7])\ny = F.dropout((n / 2).float() * torch.arange(0, 1))")
    assert (
        'F.dropout((n.div(2, rounding_mode="trunc")).float() * torch.arange(0, 1, dtype=torch.float32), training=False)'
        in result.body
    )


def test_comments_and_layout_stay():
    result = migrated("y = F.dropout(  # why\n    torch.rand(2),  # input\n    (0.5),  # rate\n)")
    assert result.body == "y = F.dropout(  # why\n    torch.rand(2),  # input\n    (0.5), training=False,  # rate\n)"


def test_an_edit_that_would_drop_a_comment_is_only_offered():
    code = "x = torch.potrf(  # keep me\n    torch.eye(2))"
    result = migrated(code)
    assert (result.body, result.rules("review")) == (code, {"linalg"})


def test_a_block_is_indented_as_the_file_is_and_strings_are_not():
    text = "import torch\r\nfrom torch.autograd import Variable\r\ndef forward(net, x):\r\n\treturn net(Variable(x, volatile=True), '''a\r\nb''')"
    expected = text.replace("\treturn", "\twith torch.no_grad():\r\n\t\treturn").replace(", volatile=True", "")
    assert Migrated({"main.py": text}, "0.3").text == expected


def test_torch_is_imported_once_and_helpers_follow_the_files_style():
    text = '"""Doc."""\nfrom torch import Tensor\n\n\ndef f():\n  return Tensor([0.5]).round(), Tensor([1.5]).round()\n'
    result = Migrated({"main.py": text}, "0.3").text
    assert result.startswith('"""Doc."""\nimport torch\nfrom torch import Tensor\n\n\ndef round_half_away(x):\n  """')
    assert [part.item() for part in run(result)["f"]()] == [1, 2]


def test_columns_count_characters():
    [finding] = migrated("é = 'ü'; y = F.dropout(torch.rand(2))").findings
    assert finding.column == len("é = 'ü'; y = ") + 1


@pytest.mark.parametrize(
    ("comment", "edited"), [("ignore", False), ("ignore[dropout-default]", False), ("ignore[zero-grad]", True)]
)
def test_ignore_comment(comment, edited):
    assert ("training" in migrated(f"F.dropout(\n    torch.rand(2))  # torch-migrate: {comment}").body) is edited


def test_output_that_does_not_compile_is_refused():
    result = rewritten_by(lambda code, node: fixed(node, "", code.edit.replace(node, "f(a=1, a=2)")), "f()\n")
    assert not result.changed and not result.findings
    assert "would not compile" in result.problems[0].message


def test_output_that_lost_a_comment_is_refused():
    def drop(code, node):
        return fixed(node, "", Edit(code.source, Span(0, len(code.source.data)), ("# other\n",)))

    result = rewritten_by(drop, "f()  # mine\n")
    assert not result.changed
    assert "# mine" in result.problems[0].message


def test_a_rule_that_fails_is_reported_and_does_not_stop_the_rest():
    result = rewritten_by(lambda code, node: 1 / 0, "f()\n")
    assert [(finding.status, finding.line) for finding in result.findings] == [("review", 1)]


def test_a_long_elif_chain_is_an_ordinary_file():
    branches = "".join(f"elif n == {n}:\n    y = F.dropout(x)\n" for n in range(1, 400))
    assert migrated(f"x, n = torch.rand(2), 0\nif n == 0:\n    pass\n{branches}").body.count("training=False") == 399


def test_an_edit_is_never_edited_again():
    result = rewritten_by(lambda code, node: fixed(node, "", code.edit.add_argument(node, "1")), "f()\n")
    assert [source.text for source in result.changed.values()] == ["f(1)\n"]


def test_an_edit_that_had_to_wait_is_reported_where_the_user_wrote_it():
    def step(code, node):
        names = {"a": ["\n\nb", "x"], "b": ["c"]}.get(node.func.id, [])
        return [fixed(node.args[0], name.strip(), code.edit.replace(node.func, name)) for name in names]

    result = rewritten_by(step, "é = [1, a(é)]\n")
    assert [(finding.message, finding.line, finding.column) for finding in result.findings] == [
        ("b", 1, 11),
        ("c", 1, 11),
    ]


def test_a_rule_that_fails_on_a_whole_file_is_reported_beside_an_empty_one():
    rule = Rule("test", "", "", "")
    rule.on(ast.Module)(lambda code, node: 1 / 0)
    sources = [Source(ROOT / "__init__.py", ""), Source(ROOT / "main.py", "import torch\n")]
    [finding] = rewrite(sources, ROOT, Release.V0_3_1, [rule]).findings
    assert "ZeroDivisionError" in finding.message
