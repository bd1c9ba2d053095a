"""A call of a loss, the same whether it is a function or a layer."""

import ast

from codemods.defaults import FUNCTIONAL
from migrate.facts import Kind
from migrate.rewrite import CallSite, Code


def is_applied(call: CallSite) -> bool:
    """Whether this computes the loss, and does not only build the layer."""
    return bool(call.layers) or call.is_from(FUNCTIONAL)


def settings(code: Code, call: CallSite) -> list[ast.keyword]:
    """The keywords of the call, and of the constructors of the layers that it reaches."""
    constructors = [origin for origin in call.layers.origins if isinstance(origin, ast.Call)]
    return [keyword for node in (call.node, *constructors) for keyword in node.keywords]


def reduction(code: Code, call: CallSite) -> str | None:
    """`mean`, `sum` or `none`; None if it is not constant."""
    if call.layers.any(lambda layer: layer.kind is Kind.INSTANCE):
        return None  # a subclass passes on what it likes
    given = {keyword.arg: code.of(keyword.value).const for keyword in settings(code, call)}
    relevant = [given[name] for name in ("reduction", "reduce", "size_average") if name in given]
    if None in given or None in relevant:
        return None
    if "reduction" in given:
        return str(given["reduction"]).removeprefix("elementwise_")
    return "none" if not given.get("reduce", True) else "mean" if given.get("size_average", True) else "sum"
