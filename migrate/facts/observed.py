"""What a trace saw, in the terms of static facts."""

import ast
from collections import defaultdict
from collections.abc import Mapping, Sequence

from migrate import trace
from migrate.facts.library import dtypes
from migrate.facts.state import State
from migrate.facts.values import UNKNOWN, DType, Fact, Kind, Mark, Value, fact, join, tuple_of
from migrate.sources.source import Source

NUMBERS = {"int": DType.LONG, "float": DType.FLOAT, "bool": DType.MASK}
FLAGS = {"scalar": Mark.SCALAR, "requires_grad": Mark.GRAD, "volatile": Mark.VOLATILE, "gpu": Mark.GPU}
SEEN_BY_TRACE = Mark.VARIABLE | Mark.PLAIN | Mark.GRAD
ITERATES = (ast.For, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp, ast.Starred)


class Observed:
    """The observations of a trace, by node."""

    def __init__(self, traced: Mapping[Source, trace.FileTrace]) -> None:
        self.sites: dict[ast.AST, list[trace.Observation]] = {}
        self.values: dict[ast.AST, dict[trace.Value, None]] = defaultdict(dict)
        self._roles: dict[ast.AST, tuple[ast.AST, str]] = {}  # the site that an operand belongs to
        for source, file in traced.items():
            for node in source.nodes:
                if isinstance(node, ast.expr | ast.stmt) and (site := file.sites.get(trace.Position.of(node))):
                    self._add(node, site.observations)

    def _add(self, site: ast.AST, observations: list[trace.Observation]) -> None:
        self.sites[site] = observations
        for seen in observations:
            for role, value in seen.operands:
                # A list stands for the very object that its methods change, so that stays as inferred.
                if (node := trace.operand_node(site, role)) and (
                    value.kind != "list" or not role.endswith("func.value")
                ):
                    self.values[node][value] = None
                    self._roles[node] = site, role
            if seen.result and not isinstance(site, ITERATES):
                was_number = seen.result.kind in NUMBERS and "tensor-number" in seen.differences
                self.values[site][seen.result._replace(flags=frozenset({"scalar"})) if was_number else seen.result] = (
                    None
                )

    def refine(self, state: State, node: ast.AST, inferred: Fact) -> Fact:
        """What was seen, among what was inferred for one call of the function.

        If nothing that was seen fits, this is a call that the run did not make, and inference stands.
        """
        seen = [_convert(state, node, value) for value in self.values[node]]
        if any(value.is_unknown for value in seen):
            return inferred
        can_be_empty = Mark.SELECTED if any(value.is_empty for value in self.values[node]) else 0
        if any(value.shape is not None for value in seen):
            seen = [value for value in seen if value.shape is not None or not value.is_tensor]
        refined = [
            _combine(state, value.marked(can_be_empty * value.is_tensor), guess)
            for value in seen
            for guess in _guesses(value, inferred)
        ]
        return join(*(value.marked(drop=Mark.ASSUMED) for value in refined)) or inferred

    def together(self, state: State, nodes: Sequence[ast.AST]) -> list[tuple[Fact, ...]]:
        """The operands of one site, observation by observation."""
        roles = [self._roles.get(node) for node in nodes]
        sites = {role and role[0] for role in roles}
        if len(sites) != 1 or None in sites:
            return []
        rows = ([seen.operand(role[1]) for role in roles if role] for seen in self.sites[sites.pop() or nodes[0]])
        return [tuple(fact(_convert(state, nodes[0], value)) for value in row if value) for row in rows if all(row)]

    def unexplained(self, state: State, node: ast.AST, known: Fact) -> Fact:
        """What was seen though nothing inferred fits it."""
        seen = (_convert(state, node, value) for value in self.values[node])
        return join(
            *(value for value in seen if value.is_tensor and value.shape is not None and not _guesses(value, known))
        )


def _convert(state: State, node: ast.AST, seen: trace.Value) -> Value:
    marks = sum(mark for flag, mark in FLAGS.items() if flag in seen.flags)
    if seen.kind in NUMBERS:
        return Value(Kind.NUMBER, NUMBERS[seen.kind], marks=marks)
    if seen.kind == "none":
        return Value(Kind.NONE)
    if seen.kind in ("list", "tuple"):
        elements = [_convert(state, node, element) for element in seen.elements]
        if not any(element.is_tensor for element in elements):
            return UNKNOWN
        if seen.kind == "tuple" and seen.shape == (len(elements),):
            return tuple_of(elements)
        return state.collection((node, seen), join(*elements))
    if seen.kind == "other":
        return UNKNOWN
    dtype = DType.MASK if "mask" in seen.flags else dtypes.BY_SPELLING.get(seen.dtype or "")
    if seen.kind == "ndarray":
        return Value(Kind.ARRAY, dtype, seen.shape)
    if state.has_variables:
        marks |= Mark.VARIABLE if seen.kind == "variable" else Mark.PLAIN
    return Value(Kind.TENSOR, dtype, None if seen.is_empty else seen.shape, marks)


def _guesses(seen: Value, inferred: Fact) -> list[Value]:
    """The inferred alternatives that `seen` can be an instance of; the most telling ones only."""
    fitting = [guess for guess in inferred if _fits(seen, guess)]
    telling = [guess for guess in fitting if not guess.is_unknown]
    return [guess for guess in telling if guess.shape is not None] or telling or fitting or [UNKNOWN] * (not inferred)


def _fits(seen: Value, guess: Value) -> bool:
    if guess.is_unknown or (seen.is_sequence and guess.is_sequence):
        return True
    if seen.kind is not guess.kind:
        return False
    if seen.is_number:
        return True
    same_dtype = None in (seen.dtype, guess.dtype) or seen.dtype is guess.dtype or (seen.selects and guess.selects)
    same_rank = None in (seen.rank, guess.rank) or seen.rank == guess.rank
    flavours = (seen.marks | guess.marks) & (Mark.VARIABLE | Mark.PLAIN)
    return same_dtype and same_rank and (flavours != Mark.VARIABLE | Mark.PLAIN or not seen.has(flavours))


def _combine(state: State, seen: Value, guess: Value) -> Value:
    """A trace knows kinds, ranks and dtypes. Inference knows what else can happen, and where values came from."""
    if seen.is_sequence:
        if guess.is_unknown and guess.has(Mark.VOLATILE | Mark.VOLATILE_IF):  # only inference knows from which flag
            return (
                guess if seen.items is None else tuple_of(_combine_all(state, item, guess.fact) for item in seen.items)
            )
        if seen.items is not None and guess.items is not None and len(seen.items) == len(guess.items):
            pairs = zip(seen.items, guess.items, strict=True)
            return tuple_of(_combine_all(state, mine, theirs) for mine, theirs in pairs)
        is_telling = guess.is_sequence and state.contents(guess).all(lambda part: part.shape is not None)
        return guess if is_telling else seen
    if seen.is_number and guess.is_number:
        return guess.but(dtype=seen.dtype).marked(seen.marks)
    if not seen.is_tensor:
        return seen.but(marks=guess.marks) if guess.kind is seen.kind else seen
    marks = seen.marks & ~Mark.VOLATILE | guess.marks & ~(SEEN_BY_TRACE if state.has_variables else Mark.GRAD)
    if guess.has(Mark.VOLATILE):
        marks &= ~Mark.GRAD
    elif seen.has(Mark.VOLATILE):
        marks |= guess.marks & Mark.GRAD  # seen in another call than this one
    if seen.has(Mark.GPU):
        marks &= ~Mark.CPU
    shape = seen.shape
    if guess.shape is not None:
        # Inference allows for the edits, which keep the dimension that the trace saw go.
        marks = marks & ~Mark.SCALAR | guess.marks & Mark.SCALAR
        if shape is None or guess.has(Mark.SELECTED):
            shape = guess.shape
    elif marks & Mark.SELECTED and shape and not marks & Mark.SCALAR:
        shape = (None, *shape[1:])
    dtype = guess.dtype if seen.selects and guess.selects else seen.dtype
    return Value(Kind.TENSOR, dtype, shape, marks, origins=guess.origins)


def _combine_all(state: State, seen: Fact, inferred: Fact) -> Fact:
    if seen.any(lambda value: value.is_unknown):
        return inferred
    return join(*(_combine(state, value, guess) for value in seen for guess in _guesses(value, inferred))) or seen
