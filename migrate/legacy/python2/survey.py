"""Which Python each of the project's files was written for."""

import functools
from pathlib import Path

from ...sources.origin import Dialect
from ...sources.python2 import dialects, neighbours
from ...sources.source import Source
from .. import project


def is_known_python_3(path: Path) -> bool:
    return _surveyed().get(path) is Dialect.PYTHON_3


def dialect_of(source: Source) -> Dialect:
    """Notebooks, and files that the survey of the project missed, are judged along with the files that it found."""
    if _surveyed().get(source.path, Dialect.PYTHON_3) is Dialect.PYTHON_3:
        others = neighbours.read_if_hinted([source], neighbours.python_files(project.settings.root) - {source.path})
        dialects.classify([source, *others])
        _surveyed().update({other.path: other.dialect for other in others})
        return source.dialect
    return _surveyed()[source.path]


@functools.cache
def _surveyed() -> dict[Path, Dialect]:
    paths, sources = neighbours.survey(project.settings.root)
    dialects.classify(sources)
    return dict.fromkeys(paths, Dialect.PYTHON_3) | {source.path: source.dialect for source in sources}
