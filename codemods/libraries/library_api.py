import ast
from collections.abc import Iterator

from codemods.importing import is_unused, library_imports
from migrate.differences import Row, open_rows
from migrate.rewrite import Answer, CallSite, Code, Project, Rule, fixed, is_ignored, review
from migrate.rewrite.python2 import is_guarded

rule = Rule(
    "library-api",
    "Report a library's changed names and signatures for which no edit is known, once for each",
    why="""The public names, signatures and defaults of the libraries of 2018 were compared with today's. Where no other
    rule has an edit for a change, its first use in the project is reported. An import that nothing uses is dropped.""",
    before="""
        from PIL import Image
        print(Image.isImageType(None))
    """,
)

Import = ast.Import | ast.ImportFrom
Place = ast.stmt | ast.expr


def rows_of(dotted: str | None) -> list[Row]:
    return open_rows(dotted.partition(".")[0]).get(dotted, []) if dotted else []


def missing(dotted: str | None) -> Row | None:
    """The row of `dotted`, or that of a module which held it and is gone as a whole."""
    parts = (dotted or "").split(".")
    holders = (".".join(parts[: count + 1]) for count in range(len(parts)))
    return next((row for holder in holders for row in rows_of(holder) if row.change == "missing"), None)


def missing_imports(code: Code, node: Import) -> list[Row]:
    return [row for name in library_imports(code, node).values() if (row := missing(name))]


def is_needless(code: Code, node: Import) -> bool:
    return len(missing_imports(code, node)) == len(node.names) and is_unused(code, node)


def affects(row: Row, call: CallSite) -> bool:
    by_position = row.position != "" and len(call.node.args) > int(row.position)
    if row.change == "moved":
        return by_position
    if row.change == "gone":
        return call.keyword(row.argument) is not None
    return row.change != "missing" and not by_position and not call.keyword(row.argument)


def uses(code: Code) -> Iterator[tuple[Place, Row]]:
    statements: list[Import] = [*code.source.all(ast.Import), *code.source.all(ast.ImportFrom)]
    for statement in statements:
        if (rows := missing_imports(code, statement)) and not is_needless(code, statement):
            yield from ((statement, row) for row in rows)
    for node in code.source.all(ast.Attribute):
        if (name := code.facts.name(node)) and isinstance(node.ctx, ast.Load) and (row := missing(name)):
            yield node, row
    for call in code.calls.values():
        yield from ((call.node, row) for row in rows_of(call.library) if affects(row, call))


def places(project: Project) -> dict[ast.AST, list[str]]:
    """What to say at the first use of each row."""
    found: dict[Row, list[tuple[Code, Place]]] = {}
    for code in project.files.values():
        for node, row in sorted(uses(code), key=lambda use: use[0].lineno):
            if not is_guarded(code.source, node) and not is_ignored(code, rule, node):
                found.setdefault(row, []).append((code, node))
    messages: dict[ast.AST, list[str]] = {}
    for row, ((code, node), *later) in found.items():
        others = dict.fromkeys(f"{other.source.path.name}:{place.lineno}" for other, place in later)
        others.pop(f"{code.source.path.name}:{node.lineno}", None)
        messages.setdefault(node, []).append(message(row) + f" (also at {', '.join(others)})" * bool(others))
    return messages


def message(row: Row) -> str:
    return {
        "missing": f"{row.name} is gone",
        "gone": f"{row.name} no longer takes {row.argument}",
        "moved": f"{row.name} no longer takes {row.argument} at this position",
        "required": f"{row.name} needs {row.argument} today" + f", which was {row.old} by default" * bool(row.old),
        "default": f"the default of {row.argument} in {row.name} was {row.old}, and is {row.today} today",
    }[row.change]


@rule.on(ast.Import, ast.ImportFrom)
@rule.on(ast.Attribute, ast.Name, only=lambda known: known.name and (rows_of(known.name) or missing(known.name)))
def use(code: Code, node: Place) -> Answer:
    if isinstance(node, Import):
        if not missing_imports(code, node):
            return None
        if is_needless(code, node) and not is_guarded(code.source, node):
            return fixed(node, "this cannot be imported today, and nothing uses it", code.edit.delete(node))
    parent, messages = code.parent(node), code.project.survey(places)
    nodes = [node, parent] if isinstance(parent, ast.Call) and parent.func is node else [node]
    return [review(place, "; ".join(messages[place])) for place in nodes if place in messages]
