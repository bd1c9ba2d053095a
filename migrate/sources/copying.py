"""Write a migrated copy of a project, which appears only once it is whole."""

import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from migrate.errors import UserError
from migrate.sources.discover import common_folder, project_files

# Inside the output folder, which can be a mount point or the only place that the user may write to.
UNFINISHED = ".torch-migrate-unfinished"


def prepare_output(output: Path) -> None:
    """Require a new or empty folder. What a killed run left in it does not count."""
    if not output.exists():
        return
    entries = [entry.name for entry in output.iterdir()] if output.is_dir() else None
    if entries == [UNFINISHED]:
        shutil.rmtree(output / UNFINISHED)
    elif entries and UNFINISHED in entries:
        raise UserError(f"{output} holds an incomplete copy from a run that was killed; delete it and run again")
    elif entries != []:
        raise UserError(f"--output needs a new or empty folder, and {output} is neither")


@contextmanager
def staged_copy(paths: Sequence[Path], contents: Mapping[Path, bytes], output: Path) -> Iterator[Path]:
    """A hidden copy of `paths` that has the new `contents`. What is not moved out is removed."""
    failures: list[OSError] = []
    files = [file for path in paths for file in (project_files(path, failures) if path.is_dir() else [path])]
    if failures:
        raise failures[0]
    base, top = common_folder(paths), output / UNFINISHED / "copy"
    new_folders = [folder for folder in (output, *output.parents) if not folder.exists()]
    try:
        top.mkdir(parents=True)
        (top.parent / ".gitignore").write_text("*\n")  # so that neither git nor a later run takes it for source
        for file in dict.fromkeys([*files, *contents]):
            _copy(file, top / file.relative_to(base), contents.get(file))
        yield top
        new_folders = []
    finally:
        shutil.rmtree(top.parent, ignore_errors=True)
        for folder in new_folders:
            with suppress(OSError):
                folder.rmdir()


def _copy(file: Path, copy: Path, content: bytes | None) -> None:
    copy.parent.mkdir(parents=True, exist_ok=True)
    if content is not None:
        copy.write_bytes(content)
        if file.exists():
            shutil.copymode(file, copy)
    elif file.is_symlink() or file.is_file():
        shutil.copy2(file, copy, follow_symlinks=False)
