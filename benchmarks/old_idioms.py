"""Count the old idioms that a migration left: python -m benchmarks.old_idioms BEFORE AFTER"""

import ast
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import click

from migrate.sources.source import Source, Unreadable

IDIOMS = ("Variable(", "volatile=", ".data", ".cuda(", "size_average=", "weights_only=False", "last_epoch -= 1")
# By their names, these are options, packages and the project's own objects.
NO_TENSOR = re.compile(r"(^self|utils|args|opt|transitions)$")


def idioms_at(node: ast.AST) -> Iterator[str]:
    match node:
        case ast.Call(function, _, keywords):
            name, given = ast.unparse(function), {keyword.arg: ast.unparse(keyword.value) for keyword in keywords}
            is_torchs = name == "Variable" or re.search(r"\b(autograd|ag)\.Variable$", name)
            yield from ["Variable("] * bool(is_torchs) + [".cuda("] * name.endswith(".cuda")
            yield from ["volatile="] * ("volatile" in given)
            yield from ["size_average="] * ("size_average" in given and bool(re.search(r"\b(nn|F|functional)\.", name)))
            yield from ["weights_only=False"] * (given.get("weights_only") == "False")
        case ast.Attribute(owner, "data") if not NO_TENSOR.search(ast.unparse(owner)):
            yield ".data"
        case ast.AugAssign(ast.Attribute(_, "last_epoch"), ast.Sub()):
            yield "last_epoch -= 1"


def count(folder: Path) -> Counter[str]:
    found: Counter[str] = Counter()
    for path in (path for path in folder.rglob("*.py") if ".torch-migrate" not in path.parts):
        with suppress(Unreadable):
            found.update(idiom for node in Source.read(path).nodes for idiom in idioms_at(node))
    return found


@click.command()
@click.argument("before", type=click.Path(exists=True, path_type=Path))
@click.argument("after", type=click.Path(exists=True, path_type=Path))
def main(before: Path, after: Path) -> None:
    old, new = count(before), count(after)
    for idiom in IDIOMS:
        share = f"{new[idiom] / old[idiom]:6.1%}" if old[idiom] else ""
        click.echo(f"{idiom:20}{new[idiom]:5} of {old[idiom]:4} {share}")


if __name__ == "__main__":
    main()
