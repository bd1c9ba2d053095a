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
    minimal: bool | None = None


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
    if unknown := table.keys() - {"version", "from", "minimal", *LISTS}:
        raise UserError(f"{where} has no setting {min(unknown)!r}; it takes from, select, ignore, exclude and minimal")
    if "from" in table and str(table["from"]) not in SPELLINGS:
        raise UserError(f"{where}: from must be one of {', '.join(SPELLINGS)}")
    for name in LISTS:
        if not isinstance(entries := table.get(name, []), list) or not all(isinstance(entry, str) for entry in entries):
            raise UserError(f"{where}: {name} must be a list of strings")
    if not isinstance(minimal := table.get("minimal"), bool | None):
        raise UserError(f"{where}: minimal must be true or false")
    select, ignore, exclude = (tuple(table.get(name, ())) for name in LISTS)
    return Config(path.parent, SPELLINGS.get(str(table.get("from"))), select, ignore, exclude, minimal)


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
    """The rules that one command selects and ignores. If `minimal` is None, a migration goes on as it began."""

    def __init__(
        self, rules: Sequence[Rule], select: Sequence[str], ignore: Sequence[str], minimal: bool | None = None
    ) -> None:
        selected, self._ignored = (_with_parts(names, rules) for names in (select, ignore))
        if minimal:
            self._ignored |= {rule for rule in rules if rule.modernises and rule.name not in select}
        self._rules, self._takes_defaults, self._minimal = rules, not selected, minimal
        self.chosen = [r for r in rules if (r in selected if selected else not r.opt_in) and r not in self._ignored]

    def added_to(self, earlier: Sequence[Rules]) -> tuple[list[Rule], Rules]:
        """Rules accumulate, so that an edit is taken back only by ignoring its rule. Gives them in both forms."""
        had = {rule for rule in self._rules if any(each.includes(rule.name, _goes_unsaid(rule)) for each in earlier)}
        # An older record can name a rule from which an opt-in part has been split since.
        had |= {rule for rule in self._rules if rule.opt_in and any(rule.names & each.plus for each in earlier)}
        had_defaults = any(each.defaults for each in earlier)
        has_a_style = had_defaults or any(each.minimal for each in earlier)
        keeps_its_style = has_a_style and self._takes_defaults and self._minimal is None
        wanted = had | {rule for rule in self.chosen if not (rule.modernises and keeps_its_style)}
        rules = [rule for rule in self._rules if rule in wanted - self._ignored]
        takes_defaults = self._takes_defaults or had_defaults
        defaults = {rule.name for rule in self._rules if takes_defaults and _goes_unsaid(rule)}
        names = frozenset(rule.name for rule in rules)
        minimal = any(each.minimal for each in earlier) if self._minimal is None else self._minimal
        return rules, Rules(takes_defaults, names - defaults, frozenset(defaults - names), minimal)


def _goes_unsaid(rule: Rule) -> bool:
    """A record names the rules that tidy, so that a newer tool does not restyle a finished migration."""
    return not (rule.opt_in or rule.tidies)
