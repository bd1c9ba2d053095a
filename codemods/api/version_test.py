import ast

from migrate.rewrite import Answer, Code, Rule, review

rule = Rule(
    "version-test",
    "Report code that branches on torch's version",
    why="""Such a test takes the branch for newer releases today. That branch was written for 0.4 or 1.0, so the old
    numbers need not come out of it, and a test for exactly 0.4 now fails.""",
    before="is_old = torch.__version__.startswith('0.3')",
)

PARSERS = ("LooseVersion", "StrictVersion", "Version", "parse", "parse_version", "match", "search", "split")


@rule.on(ast.Attribute, named=["__version__"])
def version(code: Code, node: ast.Attribute) -> Answer:
    if code.facts.name(node.value) != "torch":
        return None
    around = list(code.ancestors(node))
    is_tested = any(isinstance(parent, ast.Compare) or code.call(parent, "startswith") for parent in around)
    return (
        review(node, "this test of the version can go the other way today; check which branch should run")
        if is_tested
        else None
    )


@rule.harmless_if
def is_only_reported(code: Code, node: ast.AST) -> bool:
    """It is printed, logged or stored with the results, and not kept in a variable or taken apart."""
    parent = code.parent(node)
    is_kept = isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name)
    return not is_kept and not isinstance(parent, ast.Attribute | ast.Subscript) and not code.call(parent, *PARSERS)
