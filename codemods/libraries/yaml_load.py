import ast

from codemods.importing import importing
from migrate.rewrite import ALWAYS, Answer, CallSite, Code, Rule, fixed, review
from migrate.rewrite.python2 import is_guarded

rule = Rule(
    "yaml-load",
    "Name the loader that `yaml.load` needs today",
    why="""`FullLoader` reads what the old default read, such as `!!python/tuple`, but builds no objects of other classes,
    since that can run any code. A file that holds such objects is left to you.""",
    before="""
        import yaml
        settings = yaml.load('rate: 0.1')
    """,
    after="""
        import yaml
        settings = yaml.load('rate: 0.1', Loader=yaml.FullLoader)
    """,
    releases=ALWAYS,
)


@rule.on_call("load", "load_all")
def load(code: Code, call: CallSite) -> Answer:
    if not call.is_from("yaml") or call.arg(1, "Loader") or call.is_opaque or is_guarded(code.source, call.node):
        return None
    holds_objects = any("objects" in detail for detail in code.facts.details(call.node, rule.name))
    loader, function = "UnsafeLoader" if holds_objects else "FullLoader", call.node.func
    if isinstance(function, ast.Attribute):
        edit = code.edit.add_argument(call.node, f"Loader={{yaml}}.{loader}", yaml=function.value)
    else:
        edit = importing(code, "yaml", code.edit.add_argument(call.node, f"Loader=yaml.{loader}"))
    if holds_objects:
        return review(call.node, "this file holds Python objects. UnsafeLoader builds them, and can run any code", edit)
    return fixed(call.node, "yaml.load needs a Loader today", edit)
