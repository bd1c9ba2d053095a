"""A line that an edit makes too long is broken, at the width that its file keeps to."""

import ast

import pytest

from tests.support import RULES, Migrated

HEAD = "import torch\n" + ("#" * 78 + "\n") * 30


def wrapped(line):
    return Migrated({"main.py": f"{HEAD}{line}\n"}, "0.4", [RULES["zero-grad"]]).text.removeprefix(HEAD).rstrip()


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "report(first_long_argument_name, second_long_argument_name, net.zero_grad())",
            "report(first_long_argument_name, second_long_argument_name,\n       net.zero_grad(set_to_none=False))",
        ),
        (
            "a_very_long_name_for_an_object.with_a_long_attribute.and_a_model.zero_grad()",
            "a_very_long_name_for_an_object.with_a_long_attribute.and_a_model.zero_grad(\n    set_to_none=False)",
        ),
        (
            "report('a, text, with, commas, in, it, that, goes, on, for, é', n.zero_grad())",
            "report('a, text, with, commas, in, it, that, goes, on, for, é',\n       n.zero_grad(set_to_none=False))",
        ),
    ],
)
def test_broken(before, after):
    assert wrapped(before) == after
    assert ast.dump(ast.parse(after)) == ast.dump(
        ast.parse(before.replace("zero_grad()", "zero_grad(set_to_none=False)"))
    )


def test_a_comment_does_not_count():
    assert "\n" not in wrapped("net.zero_grad()  # a comment that reaches nearly as far as the limit allows it")
