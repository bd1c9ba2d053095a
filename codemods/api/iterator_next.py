import ast
import re

from migrate.facts import Kind
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Project, Rule, fixed
from migrate.rewrite.python2 import Dialect

rule = Rule(
    "iterator-next",
    "Call next() on an iterator",
    why="A DataLoader's iterator had Python 2's `.next()` method. Today it has not.",
    before="batch = iter(torch.utils.data.DataLoader([1, 2])).next()",
    after="batch = next(iter(torch.utils.data.DataLoader([1, 2])))",
    releases=ALWAYS,
)


def has_only_next(project: Project) -> bool:
    """Whether some class of the project has `next` and no `__next__`."""
    classes = (node for source in project.files for node in source.all(ast.ClassDef))
    with_next = (node for node in classes if any(getattr(member, "name", "") == "next" for member in node.body))
    return any("__next__" not in ast.unparse(node) for node in with_next)


@rule.on_call("next")
def next_method(code: Code, call: CallSite) -> Answer:
    if not call.is_method or call.receiver is None or call.node.args or call.node.keywords or call.is_ours:
        return None
    known = code.of(call.receiver)
    is_python_2 = code.source.dialect is Dialect.PYTHON_2
    named_so = known.one.is_unknown and (is_python_2 or re.search("iter", ast.unparse(call.receiver), re.IGNORECASE))
    is_iterator = known.all(lambda value: value.kind is Kind.LIST) or code.relied(call.node, rule.name)
    if not is_iterator and (not named_so or code.project.survey(has_only_next)):
        return None
    return fixed(
        call.node, "iterators have no next method today", code.edit.replace(call.node, "next({it})", it=call.receiver)
    )
