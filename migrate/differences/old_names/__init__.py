"""The public names of torch's main modules and classes in each era. `scripts/record_old_names.py` writes them."""

from functools import cache
from importlib import resources

_CLASSES = {"torch.autograd.Variable": "torch.Tensor"}  # it has the names of both


@cache
def _names(era: str) -> dict[str, frozenset[str]]:
    lines = resources.files(__package__).joinpath(f"{era}.txt").read_text(encoding="utf-8").splitlines()
    return {owner: frozenset(names) for owner, *names in map(str.split, lines)}


def came_later(era: str, owner: str, name: str) -> bool:
    """Whether `owner` is known not to have had this public name."""
    known = _names(era).get(_CLASSES.get(owner, owner))
    return known is not None and name not in known and name.isidentifier() and not name.startswith("_")
