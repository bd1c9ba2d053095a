"""Find requirements that would install an old torch or torchvision."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from migrate.project.detect import LARGEST_DOCUMENT, REQUIREMENTS
from migrate.rewrite.outcome import Finding
from migrate.rewrite.rule import Status

RULE = "old-pin"
# As pip, conda and Pipfile write it, and in the name of a wheel or an image.
PIN = re.compile(
    r"""(?<![\w.-])(?:py)?torch(?:vision(?=[^,]*?\b0\.[12](?!\d)))?["']?\s*(?:=\s*["'])?"""
    r"(?:(?:>=?\s*[\d.]+\s*,\s*)?<=?\s*(?:0\.[1-5]|1(?:\.0)*(?!\.))|(?:={1,3}|~=|[-:])\s*0\.[1-4])(?!\d)[\w.]*",
    re.IGNORECASE,
)


def old_pins(folders: Sequence[Path], rewritten: Mapping[Path, bytes]) -> Iterator[Finding]:
    """One note for each file that still has one after it is `rewritten`."""
    for path in sorted({path for folder in folders for pattern in REQUIREMENTS for path in folder.glob(pattern)}):
        lines = enumerate(_lines(rewritten.get(path) or _start_of(path)), 1)
        if pins := [(number, line, pin) for number, line in lines for pin in PIN.finditer(line.partition("#")[0])]:
            number, line, first = pins[0]
            named = " and ".join(dict.fromkeys(re.sub("[\"']", "", pin[0]) for _, _, pin in pins))
            message = f"this asks for {named}; the migrated code needs today's release"
            yield Finding(path, number, first.start() + 1, RULE, Status.NOTE, message, line)


def _start_of(path: Path) -> bytes:
    try:
        if not path.is_file():
            return b""
        with path.open("rb") as file:
            return file.read(LARGEST_DOCUMENT)
    except OSError:
        return b""


def _lines(raw: bytes) -> list[str]:
    return raw.decode(encoding_of(raw), errors="replace").removeprefix("\ufeff").splitlines()


def encoding_of(content: bytes) -> str:
    """`pip freeze >` writes UTF-16 in PowerShell."""
    return {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(content[:2], "utf-8")
