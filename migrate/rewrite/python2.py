"""The part of the codemods' interface that tells what Python 2 made of a file."""

from migrate.facts.python2 import is_integer
from migrate.sources.origin import Dialect
from migrate.sources.python2.links import links
from migrate.sources.python2.signs import is_builtin, is_guarded, siblings, takes_names_of_sibling
from migrate.sources.python2.sizes import becomes_size
from migrate.sources.python2.vocabulary import BUILTINS, DICT_METHODS, MEMBERS, MODULES, SPECIAL_METHODS

__all__ = [
    "BUILTINS", "DICT_METHODS", "MEMBERS", "MODULES", "SPECIAL_METHODS", "Dialect", "becomes_size", "is_builtin",
    "is_guarded", "is_integer", "links", "siblings", "takes_names_of_sibling",
]  # fmt: skip
