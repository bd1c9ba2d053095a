"""Read the originals and hand them to the engines, part by part."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TypeVar

from migrate.native.discover import SUFFIXES as NATIVE_SUFFIXES
from migrate.project import detect, requirements
from migrate.project.idioms import Evidence
from migrate.release import Release
from migrate.rewrite.choices import Decisions
from migrate.rewrite.engine import rewrite
from migrate.rewrite.findings import PYTHON_2_SYNTAX
from migrate.rewrite.outcome import Change, Hold
from migrate.rewrite.readings import Doubt
from migrate.rewrite.restraints import Restraints
from migrate.rewrite.surroundings import Surroundings
from migrate.sources import helper_modules, parts
from migrate.sources.python2 import dialects, neighbours
from migrate.sources.source import Source
from migrate.system import garbage, workers
from migrate.workflow import inputs
from migrate.workflow.continuation import Continuation
from migrate.workflow.fresh import Fresh, Reading
from migrate.workflow.pinned import updated_pins
from migrate.workflow.unreached import unreached_functions

Result = TypeVar("Result")

IMPORTS_TORCH = re.compile(r"^\s*(?:from\s+torch\b|import\b.*\btorch\b)", re.MULTILINE)
WORTH_A_WORKER = 100_000  # bytes of code
ADDED_LATER = Doubt("this file appeared after its folder was migrated, and may be written for today's torch")


class Rewriter:
    def __init__(
        self, root: Path, named: Sequence[Path], continuation: Continuation, given: Mapping[Path, bytes]
    ) -> None:
        self.root, self.named, self.continuation = root, named, continuation
        self.given = {**given, **continuation.originals}
        self.pinned = list(filter(requirements.is_requirements, continuation.files))
        self.is_on_disk = not given
        others = {*self.pinned, *continuation.helper_modules}
        self.python = [file for file in continuation.files if file.suffix not in NATIVE_SUFFIXES and file not in others]
        # Code that was not selected can be what links two folders.
        self.unselected = neighbours.python_files(root) - {*self.python, *others} if self.python else set()
        texts = None if self.unselected else parts.texts_if_divisible(self.python)
        self.parts = parts.independent(texts) if texts else [self.python]
        self.nearby = b"\n".join(texts.values()) if texts and len(self.parts) > 1 else b""

    def survey(self) -> tuple[list[Evidence], list[Path]]:
        """The signs of a release, and the files that use torch."""
        surveys = self._each_part("Reading", self._survey)
        return [idiom for idioms, _ in surveys for idiom in idioms], [path for _, paths in surveys for path in paths]

    def rewrite(self, release: Release | None, holds: Sequence[Hold], is_wanted: bool, wants_reach: bool) -> Fresh:
        """A file that the record does not give a release gets `release`."""
        decisions, holds = self.continuation.decisions(), [*self.continuation.holds, *holds]
        work = partial(self._migrate, release, holds, decisions, wants_reach) if is_wanted else self._leave
        pinned = updated_pins(self.pinned, {*self.python, *self.unselected}, self.continuation, release, decisions)
        fresh = Fresh.joined([self._native(release, decisions), *self._each_part("Migrating", work), pinned])
        if is_wanted and self.is_on_disk:
            self._add_helper_modules(fresh, release)
        return fresh

    def _add_helper_modules(self, fresh: Fresh, release: Release | None) -> None:
        """Each is the migration of an empty file. A file that is not selected goes on using the helpers it has."""
        continuation = self.continuation
        renewed = {*fresh.readings.keys() & continuation.selected, *continuation.helper_modules}
        is_partial = not continuation.past.entries.keys() <= renewed
        for path in sorted({*fresh.helper_modules, *(continuation.helper_modules & continuation.originals.keys())}):
            earlier = continuation.past.result(path) if is_partial and path in continuation.helper_modules else None
            helpers = helper_modules.helpers_in(path, earlier or b"") | fresh.helper_modules.get(path, {})
            fresh.changes.append(Change(path, b"", helper_modules.text_of(helpers)))
            fresh.readings[path] = Reading(release, None, b"")
            fresh.helper_modules[path] = helpers

    def _may_write_helpers(self, path: Path) -> bool:
        """Into a folder that was migrated as a whole, under a name that is free."""
        folders = [*self.named, *(folder for record in self.continuation.past.records for folder in record.folders)]
        is_free = not os.path.lexists(path) and any(each in path.parents for each in folders)
        return self.is_on_disk and (is_free or path in self.continuation.helper_modules)

    def _each_part(self, label: str, work: Callable[[list[Path]], Result]) -> list[Result]:
        sizes = [sum(file.stat().st_size for file in part if file.is_file()) for part in self.parts]
        at_once = sum(sizes) > WORTH_A_WORKER and not self.continuation.choose
        return workers.each(label, work, self.parts, sizes, at_once)

    def _read(self, part: list[Path]) -> inputs.Read:
        """Of many parts, each is read when it is needed, so that memory holds only one."""
        return self._only_part if len(self.parts) == 1 else self._read_anew(part)

    @cached_property
    def _only_part(self) -> inputs.Read:
        return self._read_anew(self.parts[0])

    def _read_anew(self, part: list[Path]) -> inputs.Read:
        garbage.collect_if_much()
        converts = any(rule.name == PYTHON_2_SYNTAX for rule in self.continuation.rules)
        return inputs.read(part, self.named, self.given, converts)

    def _survey(self, part: list[Path]) -> tuple[list[Evidence], list[Path]]:
        sources = self._read(part).sources
        return detect.idioms(sources), [source.path for source in sources if IMPORTS_TORCH.search(source.text)]

    def _leave(self, part: list[Path]) -> Fresh:
        read = self._read(part)
        return Fresh([], list(read.findings), list(read.problems), counted=[source.path for source in read.sources])

    def _migrate(
        self,
        default: Release | None,
        holds: Sequence[Hold],
        decisions: Decisions | None,
        wants_reach: bool,
        part: list[Path],
    ) -> Fresh:
        fresh, sources, continuation = self._leave(part), self._read(part).sources, self.continuation
        dialects.classify([*sources, *neighbours.read_if_hinted(sources, self.unselected)])
        by_release: dict[Release | None, list[Source]] = {}
        for source in sources:
            source.dialect = continuation.dialect_of(source.path) or source.dialect
            by_release.setdefault(continuation.release_of(source.path, default), []).append(source)
        for release, some in by_release.items():
            traced = {source: continuation.traces[source.path] for source in some if source.path in continuation.traces}
            doubts = {source.path: doubt for source in some if (doubt := self._doubt(source, release))}
            restraints = Restraints(holds, doubts) if holds or doubts else None
            around = Surroundings({*self.unselected, *part} - {source.path for source in some})
            if len(by_release) == 1:
                around.may_write = self._may_write_helpers
            rules, minimal = continuation.rules, continuation.minimal
            done = rewrite(some, self.root, release, rules, traced, decisions, self.nearby, restraints, around, minimal)
            fresh.add(done, {source.path: Reading(release, source.dialect, source.origin.raw) for source in some})
        for source in sources if wants_reach else ():
            if IMPORTS_TORCH.search(source.text):
                fresh.unreached += unreached_functions(source, continuation.traces.get(source.path))
        return fresh

    def _doubt(self, source: Source, release: Release | None) -> Doubt | None:
        if (doubt := detect.doubt_about(source, release)) or not self.continuation.past.appeared_later(source.path):
            return doubt
        return None if detect.looks_old(source) else ADDED_LATER

    def _native(self, release: Release | None, decisions: Decisions | None) -> Fresh:
        files = self.continuation.files
        fresh = Fresh([], [], [], counted=[file for file in files if file.suffix in NATIVE_SUFFIXES])
        if fresh.counted:
            from migrate.native.engine import rewrite_native  # most projects have no use for it

            done = rewrite_native(files, release, self.continuation.rules, decisions, self.given)
            paths = {change.path for change in done.changes} | {finding.path for finding in done.findings}
            paths |= self.continuation.originals.keys() & fresh.counted
            fresh.add(done, {path: Reading(release, None, self.given.get(path) or path.read_bytes()) for path in paths})
        return fresh
