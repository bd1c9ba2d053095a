import ast

from codemods.registered import follow_registry
from migrate.facts import Kind
from migrate.rewrite import ALWAYS, Answer, Code, Rule, review
from migrate.rewrite.python2 import is_guarded

rule = Rule(
    "torch-internals",
    "Replace the private names of torch that are gone",
    why="""Projects that copied a collate function or an optimizer also imported what it used, from `torch._six` or the
    loader's module. Most of these have an exact replacement, and the rest are reported.""",
    before="""
        from torch._six import inf
        bound = -inf
    """,
    after="""
        from math import inf
        bound = -inf
    """,
    releases=ALWAYS,
    part_of=("removed-api", "renamed-api"),
    also_cured_by=("removed-api", "embedding-arguments"),
)
follow_registry(rule)

ITERATORS = {f"torch.utils.data.dataloader.{name}" for name in ("DataLoaderIter", "_DataLoaderIter")}


@rule.on(ast.Attribute, named=["_backend"])
def backend(code: Code, node: ast.Attribute) -> Answer:
    if ast.unparse(code.parent(node)).endswith("Embedding") or not code.release:
        return None
    is_torch = code.of(node.value).all(lambda value: value.kind is Kind.OBJECT or value.is_unknown)
    return review(node, "modules no longer have a _backend; use torch.nn.functional") if is_torch else None


@rule.on(ast.Name, ast.Attribute, only=lambda known: known.name in ITERATORS)
def iterator_class(code: Code, node: ast.expr) -> Answer:
    """What stands for it can only be called."""
    user = code.parent(node)
    if getattr(user, "func", None) is node or is_guarded(code.source, node):
        return None
    message = "the class of a loader's iterator is gone; wrap iter(loader), or give the loader a batch_sampler"
    return review(user if isinstance(user, ast.ClassDef) else code.statement(node), message)


@rule.harmless_if
def has_a_fallback(code: Code, node: ast.AST) -> bool:
    return is_guarded(code.source, node)
