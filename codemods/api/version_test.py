import ast

from migrate.differences import came_later
from migrate.rewrite import Answer, CallSite, Code, Rule, review

rule = Rule(
    "version-test",
    "Report code that branches on torch's version",
    why="""Such a test takes the branch for newer releases today. That branch was written for 0.4 or 1.0, so the old
    numbers need not come out of it, and a test for exactly 0.4 now fails. The same goes for a test of whether torch
    has some name, with `hasattr`, `getattr`, `dir` or `try`. It takes `--run` to find the last two.""",
    before="is_old = torch.__version__.startswith('0.3')",
)

PARSERS = ("LooseVersion", "StrictVersion", "Version", "parse", "parse_version", "match", "search", "split")
# Any other name may be a mark that the project puts on its tensors.
LATER_METHODS = ("item", "to", "device", "dtype", "requires_grad_", "reshape", "bool")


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


@rule.on_call("hasattr", "getattr")
def feature(code: Code, call: CallSite) -> Answer:
    if (call.library, len(call.args)) not in (("builtins.hasattr", 2), ("builtins.getattr", 3)) or not code.release:
        return None
    known, name = code.of(call.args[0]), code.of(call.args[1]).const
    owner = "torch.Tensor" if known.all(lambda value: value.is_tensor) and name in LATER_METHODS else known.name
    if owner and isinstance(name, str) and came_later(code.release.era, owner, name):
        return review(
            call.node, f"{owner} had no {name}, so this can go the other way today; check which branch should run"
        )
    return None


@rule.harmless_if
def is_only_reported(code: Code, node: ast.AST) -> bool:
    """It is printed, logged or stored with the results, and not kept in a variable or taken apart."""
    if any("__version__" not in text for text in code.facts.details(node, rule.name)):
        return False
    parent = code.parent(node)
    is_kept = isinstance(parent, ast.Assign) and isinstance(parent.targets[0], ast.Name)
    return not is_kept and not isinstance(parent, ast.Attribute | ast.Subscript) and not code.call(parent, *PARSERS)
