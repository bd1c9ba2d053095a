import ast

from migrate.rewrite import ALWAYS, Answer, Code, Edit, Rule, fixed
from migrate.sources.source import Span
from migrate.sources.syntax import ASYNC_STAND_IN

rule = Rule(
    "async-keyword",
    "Rename async to non_blocking",
    why="`async` has been a keyword since Python 3.7, so a file that uses it as a name does not parse.",
    before="copy = torch.zeros(2).copy_(torch.ones(2), async=True)",
    after="copy = torch.zeros(2).copy_(torch.ones(2), non_blocking=True)",
    releases=ALWAYS,
)


@rule.on(ast.keyword, ast.arg, ast.Name, ast.Attribute)
def name(code: Code, node: ast.keyword | ast.arg | ast.Name | ast.Attribute) -> Answer:
    written = node.attr if isinstance(node, ast.Attribute) else node.id if isinstance(node, ast.Name) else node.arg
    if written != ASYNC_STAND_IN:
        return None
    span = code.source.span(node)
    start = span.end - len(written) if isinstance(node, ast.Attribute) else span.start
    if code.source.read_span(word := Span(start, start + len(written))) != "async":
        return None
    return fixed(node, "async is a keyword of Python today", Edit(code.source, word, ("non_blocking",)))
