"""One case of each kind of fault that a layout, or one edit inside another, can cause."""

import pytest

from tests.support import RULES, Migrated, migrated, run

LEARNT = "w = Variable(torch.rand(3), requires_grad=True)\n"
VOLATILE = "x = Variable(torch.rand(3), volatile=True)\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        # Words that would run together
        ("def f(loader_iter):\n    return(loader_iter).next()", "return next(loader_iter)"),
        ("a = torch.ones(2)\nb = 1 if a.size()else 2", "b = 1 if a.numel() > 0 else 2"),
        # Parentheses
        ("x = Variable(torch.ones(2))\n(x.contiguous())", "x = (x.contiguous())"),
        ("y = np.asscalar((a  # (\n))", "y = (a  # (\n).item()"),
        ("y = np.asscalar(a\n  .b)", "y = (a\n  .b).item()"),
        ("y = np.asscalar(1)", "y = (1).item()"),
        ("y = F.dropout(name for name in names)", "y = F.dropout((name for name in names), training=False)"),
        ("a = torch.LongTensor(2)\nb = (a) \\\n  / (2)", 'b = (a).div(2, rounding_mode="trunc")'),
        # Precedence, also of an edit inside another
        ("y = np.asscalar(np.NINF)", "y = (-np.inf).item()"),
        (
            LEARNT + "m = torch.zeros(3, 1)\nm[:] = w.long().float()",
            "m[:] = (w + (w.trunc() - w).detach()).unsqueeze(1)",
        ),
        ("y = [np.NINF, {0: np.NINF}, np.NINF ** 2]", "y = [-np.inf, {0: -np.inf}, (-np.inf) ** 2]"),
        # Commas beside comments
        ("x = Variable(a,  # why\n  volatile=False\n  ,)", "x = Variable(a  # why\n  \n  ,)"),
        # Statements that share a line
        ("import os; y = torch.ones(2).round(\n)", "import os; y = round_half_away(torch.ones(2))"),
        (VOLATILE + "y = model(x);", "with torch.no_grad():\n    y = model(x);"),
        (VOLATILE + "\fy = model(x)", "with torch.no_grad():\n\f    y = model(x)"),
        ("if a: \\\n  s = torch.optim.lr_scheduler.StepLR(o, 1)", "StepLR(o, 1); s.last_epoch -= 1"),
        ("if a:\n    x.volatile = False\n    y.volatile = False", "if a:\n    pass"),
        # Attributes that only hold something of a library's
        (
            "class A:\n  def f(self):\n    self.low = np.NINF\n    return self.low",
            "self.low = -np.inf\n    return self.low",
        ),
        (
            "from torchvision import transforms\nclass A:\n  def f(self):\n    self.fit = transforms.Scale\n    self.fit(8)",
            "self.fit = transforms.Resize\n    self.fit(8)",
        ),
        (
            "class A:\n  def f(self):\n    self.join = torch.cat\n    self.join([Variable(torch.ones(2)).sum()])",
            "    torch.hstack([Variable(torch.ones(2)).sum()])",
        ),
        # Names that the file has taken
        ("def f(list):\n    return torch.cat(x for x in list)", "torch.cat(builtins.list(x for x in list))"),
    ],
)
def test_edit(before, after):
    result = migrated(before)
    assert result.text.rstrip().endswith(after) and not result.rules("review")


@pytest.mark.parametrize(
    ("gap", "result", "remark"),
    [
        ("\n\n\n# far below\n", " grad", ""),
        ("", "(grad if 1 else grad)[:].clone()", ""),
        ("", "(  # one\n grad) * 1", "# two\n"),
    ],
)
def test_a_function_class_is_mended_in_any_layout(gap, result, remark):
    code = f"""
class Scale(torch.autograd.Function):
    def __init__(self, by):
        self.by = by
{gap}
    def forward(self, x):
        return x * self.by
    def backward(self, grad):
        return{result}
x = torch.ones(1, requires_grad=True)
y = Scale({remark}3)(x)
y.backward()
"""
    after = migrated(code).text
    assert gap in after and remark in after and (run(after)["y"].item(), run(after)["x"].grad.item()) == (3, 1)


@pytest.mark.parametrize("remark", ["# no InstanceNorm here", '"""No InstanceNorm here."""'])
def test_a_remark_is_no_evidence(remark):
    assert not migrated(f"{remark}\nmodel.load_state_dict(state)").findings


def test_code_is_evidence_however_it_is_spaced():
    assert migrated("a = b . byte ( )\ny = x.masked_fill(mask, 0)").body.endswith("x.masked_fill(mask.bool(), 0)")


@pytest.mark.parametrize("separator", ["\n", "; "])
def test_a_read_after_a_semicolon_is_a_later_read(separator):
    result = migrated(LEARNT + f"whole = w * 2\na, b = whole.chunk(2)\na += 1{separator}print(whole)")
    assert "split-write" in result.rules("review")


def test_an_edit_in_parentheses_moves_with_its_expression():
    code = "v = torch.zeros(4, 1)\ni = torch.LongTensor([0, 0])\nv[i] = (torch.ones(2))"
    assert "unsqueeze(1)" in migrated(code, rules=list(RULES.values())).body.splitlines()[-1]


def test_a_place_with_a_side_effect_is_not_written_twice_unasked():
    result = migrated("counts = torch.LongTensor(3, 2)\ncounts[:, next(turns)] /= 2")
    assert result.body.endswith("/= 2") and result.rules("review") == {"integer-division"}


@pytest.mark.parametrize(
    "use", ["from util import load_lua", "import util as u\nu.load_lua(p)", "from util import *\nload_lua(p)"]
)
def test_an_import_that_another_file_takes_stays(use):
    files = {"util.py": "from torch.utils.serialization import load_lua\n", "main.py": use}
    assert Migrated(files, "0.3").files == files


def test_a_comment_in_the_way_of_tidying_leaves_the_code_as_it_is():
    result = migrated("x = Variable(  # why\n  a, volatile=False)", rules=list(RULES.values()))
    assert (result.body, result.rules("review")) == ("x = Variable(  # why\n  a)", set())


def test_a_flag_is_removed_with_a_comma_that_follows_a_comment():
    code = "import torch.utils.cpp_extension\nflags = ['-O2', '-std=c++11'  # see [1]\n  , '-g']"
    assert migrated(code).findings


def test_a_statement_that_shares_its_line_is_left_with_that_reason():
    [finding] = [each for each in migrated(VOLATILE + "if ready: y = model(x)").findings if each.status == "review"]
    assert "shares its line" in finding.message


def test_a_tensor_method_on_a_function_is_no_fault():
    assert not migrated("(lambda: 0).clamp(min=0)()").findings
