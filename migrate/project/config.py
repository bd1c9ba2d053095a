"""Settings from `[tool.torch-migrate]` in `pyproject.toml`, and the choice of rules."""

import difflib
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from migrate.errors import UserError
from migrate.project.record import Rules
from migrate.release import SPELLINGS, Release
from migrate.rewrite import Rule

FORMAT_VERSION = 1
LISTS = ("select", "ignore", "exclude")


@dataclass(frozen=True)
class Config:
    folder: Path
    release: Release | None = None
    select: tuple[str, ...] = ()
    ignore: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


def load(start: Path) -> Config:
    """From the nearest `pyproject.toml` at or above `start` that has our table, within the repository."""
    for folder in (start, *start.parents):
        path = folder / "pyproject.toml"
        try:
            document = tomllib.loads(path.read_text("utf-8-sig")) if path.is_file() else {}
        except (OSError, ValueError) as error:
            raise UserError(f"cannot read {path}: {error}") from None
        tools = document.get("tool")
        if isinstance(tools, dict) and "torch-migrate" in tools:
            return _parse(path, tools["torch-migrate"])
        if (folder / ".git").exists():
            break
    return Config(start)


def _parse(path: Path, table: object) -> Config:
    where = f"[tool.torch-migrate] in {path}"
    if not isinstance(table, dict):
        raise UserError(f"{where} must be a table")
    if table.get("version", FORMAT_VERSION) != FORMAT_VERSION:
        raise UserError(f"{where} has version {table['version']!r}; this release reads version {FORMAT_VERSION}")
    if unknown := table.keys() - {"version", "from", *LISTS}:
        raise UserError(f"{where} has no setting {min(unknown)!r}; it takes from, select, ignore and exclude")
    if "from" in table and str(table["from"]) not in SPELLINGS:
        raise UserError(f"{where}: from must be one of {', '.join(SPELLINGS)}")
    for name in LISTS:
        if not isinstance(entries := table.get(name, []), list) or not all(isinstance(entry, str) for entry in entries):
            raise UserError(f"{where}: {name} must be a list of strings")
    return Config(path.parent, SPELLINGS.get(str(table.get("from"))), *(tuple(table.get(name, ())) for name in LISTS))


def find_rule(name: str, rules: Sequence[Rule]) -> Rule:
    by_name = {rule.name: rule for rule in rules}
    if name not in by_name:
        close = difflib.get_close_matches(name, by_name, n=1)
        hint = f"did you mean {close[0]}?" if close else "`torch-migrate rules` lists them"
        raise UserError(f"there is no rule {name!r}; {hint}")
    return by_name[name]


def _with_parts(names: Sequence[str], rules: Sequence[Rule]) -> set[Rule]:
    known = {find_rule(name, rules).name for name in names}
    return {rule for rule in rules if rule.names & known}


class Choice:
    """The rules that one command selects and ignores."""

    def __init__(self, rules: Sequence[Rule], select: Sequence[str], ignore: Sequence[str]) -> None:
        selected, self._ignored = (_with_parts(names, rules) for names in (select, ignore))
        self._rules, self._takes_defaults = rules, not selected
        self.chosen = [r for r in rules if (r in selected if selected else not r.opt_in) and r not in self._ignored]

    def added_to(self, earlier: Sequence[Rules]) -> tuple[list[Rule], Rules]:
        """Rules accumulate, so that an edit is taken back only by ignoring its rule. Gives them in both forms."""
        had = {rule for rule in self._rules if any(each.includes(rule.name, not rule.opt_in) for each in earlier)}
        # An older record can name a rule from which an opt-in part has been split since.
        had |= {rule for rule in self._rules if rule.opt_in and any(rule.names & each.plus for each in earlier)}
        rules = [rule for rule in self._rules if (rule in had or rule in self.chosen) and rule not in self._ignored]
        takes_defaults = self._takes_defaults or any(each.defaults for each in earlier)
        defaults = {rule.name for rule in self._rules if takes_defaults and not rule.opt_in}
        names = frozenset(rule.name for rule in rules)
        return rules, Rules(takes_defaults, names - defaults, frozenset(defaults - names))
