"""`torch-migrate convert`: write a checkpoint anew, for today's safe `torch.load`."""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import click

from migrate.cli.streams import echo

if TYPE_CHECKING:
    from migrate.legacy.checkpoints.conversion import Conversion

MOST_NAMED = 4


@click.command()
@click.argument("old", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("new", required=False, type=click.Path(path_type=Path))
@click.option("--output", "-o", type=click.Path(path_type=Path), help="Another way to give NEW.")
@click.option(
    "--root",
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    default=".",
    help="The folder with the source of the project's classes. Default: the current one.",
)
@click.option("--allow", multiple=True, metavar="NAME", help="Also accept this class, function or package. Repeatable.")
def convert(old: Path, new: Path | None, output: Path | None, root: Path, allow: tuple[str, ...]) -> None:
    """Turn a file that PyTorch 0.3 or 0.4 saved into one that today's plain, safe torch.load reads.

    NEW must not exist. For model.pth it is model.converted.pth by default. OLD is never changed, no code of the
    project is run, and every tensor is checked to be the same.
    """
    from migrate.legacy.launch import require_torch
    from migrate.sources.checkpoints import converted_name

    if new and output:
        raise click.UsageError("give NEW or --output, not both")
    require_torch("converting a checkpoint")
    from migrate.legacy.checkpoints import conversion

    new = new or output or converted_name(old)
    echo("\n".join(_lines(new, conversion.convert(old, new, root, allow))))


def _lines(new: Path, done: "Conversion") -> Iterator[str]:
    yield f"Wrote {new}. Plain torch.load reads it, and every tensor is the same ({done.tensors} checked)."
    if done.was_on_gpu:
        yield "Tensors that were on a GPU now load on the CPU; pass map_location to put them elsewhere."
    if done.renamed_keys:
        yield f"{done.renamed_keys} keys of DenseNet have today's names, such as norm1 for norm.1."
    if done.objects:
        own_first = sorted(done.objects, key=lambda name: name.startswith(("torch", "collections.", "builtins.")))
        more = len(own_first) - MOST_NAMED
        yield f"It holds objects: {', '.join(own_first[:MOST_NAMED])}{f' and {more} more' if more > 0 else ''}."
        yield f"torch.load gives {'a model as its state dict' if done.has_model else 'them as dicts and tensors'}."
        yield "rebuilt(torch.load(...)) gives the objects. `apply` writes that call into the loading code;"
        yield "where it has not, give it a --run that loads this file."
    if done.foreign:
        yield f"The loading code must allow {', '.join(done.foreign)} with torch.serialization.add_safe_globals."
