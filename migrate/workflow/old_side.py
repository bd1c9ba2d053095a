"""The old side of a comparison, where the user names none."""

from pathlib import Path

from migrate.errors import UserError
from migrate.harness.sides import Side, revision
from migrate.project.past import Past
from migrate.project.store import name_of
from migrate.release import Release

_KEPT = "the originals that apply recorded"


def default_old_side(working_tree: Path) -> Side:
    """Git's HEAD, unless `apply` started from something else: HEAD may lack a file or an edit, or be migrated."""
    root = working_tree.resolve()
    past, originals = Past.under([root]), {}
    for path in (path for path in past.entries if path.is_relative_to(root)):
        if (content := past.original(path)) is None:
            raise UserError(f"the original of {path} is neither kept here nor in git's history; give --before")
        originals[path.relative_to(root).as_posix()] = content
    try:
        head = revision("HEAD", working_tree)
    except UserError:
        if not originals:
            raise
        return Side(root, _KEPT, originals)
    in_head = {**head.files, **head.replaced}
    if all((in_head[name] if name in in_head else past.now(root / name)) == originals[name] for name in originals):
        return head
    return Side(root, _KEPT, {**head.replaced, **originals})


def recorded_release(working_tree: Path) -> Release | None:
    releases = {entry.release for entry in Past.under([working_tree.resolve()]).entries.values()} - {None}
    return releases.pop() if len(releases) == 1 else None


def require_old_code(before: Side) -> None:
    """Under the old semantics, migrated code would be compared with itself, or with a second migration."""
    root = before.root
    for path, entry in Past.under([root]).entries.items():
        name = path.relative_to(root).as_posix() if path.is_relative_to(root) else ""
        if entry.release and entry.edits and name_of(before.files.get(name, b"")) == entry.result:
            raise UserError(f"{name} is already migrated in {before.name}; leave out --before, or name the old code")
