"""The folder `.torch-migrate` at the top of a project. Git ignores it. See docs/formats.md."""

import hashlib
import json
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from migrate.errors import UserError
from migrate.sources.discover import STORE, walk

VERSION = 1


@dataclass(frozen=True)
class Store:
    root: Path  # the project's; names are paths from here

    @property
    def folder(self) -> Path:
        return self.root / STORE

    def name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()

    def path(self, name: str) -> Path:
        """A store can arrive with a download, so it may name nothing outside its project."""
        path = self.root / name
        if not path.resolve().is_relative_to(self.root):
            raise UserError(f"{self.folder} names {name}, which is outside the project")
        return path

    def read(self, subject: str, fields: Sequence[str]) -> list[dict[str, str]]:
        path = self.folder / f"{subject}.json"
        if not path.is_file():
            return []
        try:
            document = json.loads(path.read_bytes())
            if document["version"] != VERSION:
                raise UserError(f"{path} has version {document['version']}, which needs a newer torch-migrate")
            return [{field: str(entry[field]) for field in fields} for entry in document[subject]]
        except (ValueError, KeyError, TypeError) as error:
            raise UserError(f"{path} is damaged ({error!r}); mend it or move it away") from None

    def write(self, subject: str, entries: Sequence[dict[str, str]]) -> None:
        self._put(
            self.folder / f"{subject}.json", json.dumps({"version": VERSION, subject: entries}, indent=1).encode()
        )

    def keep(self, content: bytes, like: Path) -> str:
        """Gives the name of the copy, which is no more readable than `like`."""
        digest = hashlib.sha256(content).hexdigest()
        if not self.copy(digest).exists():
            self._put(self.copy(digest), content, like.stat().st_mode & 0o666)
        return digest

    def copy(self, digest: str) -> Path:
        return self.folder / "copies" / Path(digest).name

    def content(self, digest: str) -> bytes:
        content = self.copy(digest).read_bytes() if self.copy(digest).is_file() else b""
        if hashlib.sha256(content).hexdigest() != digest:
            raise UserError(f"the kept copy {self.copy(digest)} is missing or damaged")
        return content

    def _put(self, path: Path, content: bytes, mode: int = 0o666) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not (self.folder / ".gitignore").exists():
            (self.folder / ".gitignore").write_text("*\n")
        draft = path.with_name(f"draft-{os.getpid()}")
        try:
            with open(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def stores_of(paths: Sequence[Path]) -> Iterator[Store]:
    """Those that can speak of these paths. Which folder counts as the top depends on what `apply` was given."""
    below = [file for path in paths if path.is_dir() for file in walk(path, [])]
    folders = {*paths, *(folder for file in (*paths, *below) for folder in file.parents)}
    return (Store(folder) for folder in sorted(folders) if (folder / STORE).is_dir())
