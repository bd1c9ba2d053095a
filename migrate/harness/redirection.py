"""Point a command's paths into the project at the scratch copy."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

_NEVER_REDIRECTED = frozenset({"PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONHOME"})  # they locate the interpreter


def redirected_variables(variables: Mapping[str, str], projects: Sequence[Path], root: Path) -> dict[str, str]:
    redirected = dict(variables)
    for name in variables.keys() - _NEVER_REDIRECTED:
        parts = variables[name].split(os.pathsep)
        redirected[name] = os.pathsep.join(_redirect(part, projects, root) for part in parts)
    return redirected


def redirected_argument(word: str, projects: Sequence[Path], root: Path) -> str:
    option, equals, value = word.partition("=")
    if equals and not os.path.isabs(word):
        return option + equals + _redirect(value, projects, root)
    return _redirect(word, projects, root)


def _redirect(text: str, projects: Sequence[Path], root: Path) -> str:
    if os.path.isabs(text):
        for path in (Path(os.path.normpath(text)), Path(os.path.realpath(text))):
            for project in projects:
                if path.is_relative_to(project):
                    return str(root / path.relative_to(project)) + ("/" if text.endswith("/") else "")
    return text
