"""The old side of a comparison, where the user names none."""

from pathlib import Path

from migrate.errors import UserError
from migrate.harness.sides import Side, revision
from migrate.project.originals import histories

_KEPT = "the originals that apply kept"


def default_old_side(working_tree: Path) -> Side:
    """Git's HEAD, unless `apply` started from something else: HEAD may lack a file or an edit, or be migrated."""
    root = working_tree.resolve()
    kept = histories([root])
    originals = {path.relative_to(root).as_posix(): first.original for path, (first, *_) in kept.items()}
    try:
        head = revision("HEAD", working_tree)
    except UserError:
        if not kept:
            raise
        return Side(root, _KEPT, originals)
    is_in_force = any(applied.is_in_force for history in kept.values() for applied in history)
    if not is_in_force or all(head.files.get(name, content) == content for name, content in originals.items()):
        return head
    return Side(root, _KEPT, {**head.replaced, **originals})
