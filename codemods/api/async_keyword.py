import ast

from migrate.rewrite import ALWAYS, ASYNC_STAND_IN, Answer, Code, Edit, Rule, Span, fixed

rule = Rule(
    "async-keyword",
    "Rename async to non_blocking",
    why="`async` has been a keyword since Python 3.7, so a file that uses it as a name does not parse.",
    before="copy = torch.zeros(2).copy_(torch.ones(2), async=True)",
    after="copy = torch.zeros(2).copy_(torch.ones(2), non_blocking=True)",
    releases=ALWAYS,
)


@rule.on(ast.keyword, ast.arg, ast.Name, ast.Attribute, named=[ASYNC_STAND_IN])
def name(code: Code, node: ast.keyword | ast.arg | ast.Name | ast.Attribute) -> Answer:
    span, length = code.source.span(node), len(ASYNC_STAND_IN)
    start = span.end - length if isinstance(node, ast.Attribute) else span.start
    if code.source.read_span(word := Span(start, start + length)) != "async":
        return None
    # A file that keeps one of these does not parse, and a parameter must keep the name that its callers use.
    return fixed(node, "async is a keyword of Python today", Edit(code.source, word, ("non_blocking",))).tied_to(rule)
