import ast

from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Rule, fixed
from migrate.rewrite.python2 import Dialect, is_integer

rule = Rule(
    "python2-round",
    "Keep round() taking halves away from zero",
    why="Python 2's `round(2.5)` was 3.0. Today it is 2.",
    before="width = int(round(10 * 0.25))",
    after="width = int(python2_round(10 * 0.25))",
    releases=ALWAYS,
    language="python2",
)

HELPER = '''
def python2_round(number):
    """round() as in Python 2: a float, with halves going away from zero."""
    whole = float(int(number))
    return whole + int(2 * (float(number) - whole))
'''


@rule.on_call("round")
def round_(code: Code, call: CallSite) -> Answer:
    if code.source.dialect is not Dialect.PYTHON_2 or call.library != "builtins.round" or call.is_opaque:
        return None
    if len(call.node.args) != 1 or call.node.keywords or not isinstance(call.node.func, ast.Name):
        return None
    if code.of(call.args[0]).all(is_integer):
        return None
    edit = code.edit.replace(call.node.func, "python2_round", helper=HELPER)
    return fixed(call.node, "round took halves away from zero in Python 2, and takes them to the even today", edit)
