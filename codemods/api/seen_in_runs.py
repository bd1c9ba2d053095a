"""Differences in what torch raises and prints, which only a run shows, and the rule for all that has no other."""

import ast

from codemods.shapes.empty_raises import CATCH_ALL, around_callers, names_caught
from migrate.rewrite import ONLY_0_3, Answer, Code, Rule, review
from migrate.rewrite.usage import uses

other_difference = Rule(
    "other-difference",
    "Report what is too rare for a rule of its own",
    why="""The finding says what changed. The source shows some of these, such as a constant that does not fit its
    tensor. It takes `--run` to find the rest.""",
    before="""
        pixels = torch.ByteTensor([1, 2])
        pixels[0] = 256
    """,
    also_cured_by=("changed-arguments", "float-shift"),
)

error_class = Rule(
    "error-class",
    "Report a handler that no longer catches torch's error",
    why="""A dimension out of range, a reduction of nothing and `cat` of an empty list raised `RuntimeError`. Today
    they raise `IndexError` or `ValueError`. It takes `--run` to find this.""",
    before="""
        try:
            columns = torch.rand(3).size(1)
        except RuntimeError:
            columns = 1
    """,
    needs_run=True,
)

tensor_text = Rule(
    "tensor-text",
    "Note that tensors print differently, and report code that takes that text apart",
    why="0.3 printed a tensor as a table with its type below. Today it prints as `tensor([...])`.",
    before="first_line = str(torch.rand(2)).split()[0]",
    releases=ONLY_0_3,
    needs_run=True,
    is_only_noted=True,
)

PARSERS = ("split", "splitlines", "partition", "replace", "strip", "find", "index", "startswith")


@error_class.harmless_if
def is_caught_alike(code: Code, node: ast.AST) -> bool:
    blocks = [parent for parent in code.ancestors(node) if isinstance(parent, ast.Try)] or around_callers(code, node)
    caught = [names_caught(handler) for block in blocks for handler in block.handlers]
    first = next((names for names in caught if names & {"RuntimeError", "IndexError", "ValueError", *CATCH_ALL}), None)
    return first is not None and (bool(first & CATCH_ALL) or first >= {"RuntimeError", "IndexError", "ValueError"})


@tensor_text.on_relied(ast.Call, ast.BinOp)
def parsed(code: Code, node: ast.expr) -> Answer:
    places = uses(code, node)
    if any(code.call_on(place, *PARSERS) or isinstance(code.parent(place), ast.Subscript) for place in places):
        return review(node, "this takes the text of a tensor apart, which is another today; use tolist() or item()")
    return None
