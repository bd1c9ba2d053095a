"""Find which handlers of which rules want to see each node of a file, without asking them one by one."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from migrate.facts import Fact
from migrate.facts.memo import Memo
from migrate.rewrite.code import Code
from migrate.rewrite.operation import operation
from migrate.rewrite.rule import Interest, Rule, Subject


class Dispatcher:
    def __init__(self, rules: Sequence[Rule]) -> None:
        every = [(rule, interest) for rule in rules for interest in rule.interests]
        self._interests = sorted(every, key=lambda pair: pair[1].subject is Subject.CALL)
        self._by_type: dict[type[ast.AST], _OfType] = defaultdict(_OfType)
        for number, (_, interest) in enumerate(self._interests):
            for node_type in interest.node_types:
                self._by_type[node_type].add(number, interest)

    def questions(self, code: Code) -> Iterator[tuple[Rule, Interest, object, ast.AST]]:
        """Children first, so that an edit to how a value is made ends up inside an edit to how it is used."""
        wanted: dict[ast.AST, list[int]] = defaultdict(list)
        for node_type, of_type in self._by_type.items():
            if code.source.all(node_type):
                for node, numbers in of_type.matches(code, node_type):
                    wanted[node] += numbers
        for node in filter(wanted.__contains__, reversed(code.source.nodes)):
            for number in sorted(wanted[node]):
                rule, interest = self._interests[number]
                subject: object = node
                if interest.subject is Subject.CALL:
                    subject = code.call(node)
                elif interest.subject is Subject.OPERATION:
                    subject = operation(code, node)
                elif interest.subject is Subject.RELIED and not code.relied(node, rule.name):
                    continue
                yield rule, interest, subject, node


class _OfType:
    """The numbers of the interests in one type of node."""

    def __init__(self) -> None:
        self._always: list[int] = []
        self._operations: list[int] = []
        self._traced: list[int] = []
        self._by_name: dict[str, list[int]] = defaultdict(list)
        self._tests: list[tuple[int, Interest]] = []
        self._by_fact: Memo[Fact, list[int]] = Memo()

    def add(self, number: int, interest: Interest) -> None:
        for name in interest.names:
            self._by_name[name].append(number)
        if interest.only:
            self._tests.append((number, interest))
        elif interest.subject is Subject.OPERATION:
            self._operations.append(number)
        elif interest.subject is Subject.RELIED:
            self._traced.append(number)
        elif not interest.names:
            self._always.append(number)

    def matches(self, code: Code, node_type: type[ast.AST]) -> Iterator[tuple[ast.AST, list[int]]]:
        nodes = code.source.all(node_type)
        if always := self._always + self._traced * code.facts.has_trace:
            yield from ((node, always) for node in nodes)
        if self._operations:
            yield from ((node, self._operations) for node in nodes if operation(code, node))
        if self._by_name:
            yield from self._named(code, node_type)
        if self._tests:
            for node, known in zip(nodes, code.facts.of_each(nodes), strict=True):
                numbers = self._by_fact.get(known)
                if numbers is None:
                    passed = [number for number, interest in self._tests if interest.only and interest.only(known)]
                    numbers = self._by_fact.keep(known, passed, known.is_local)
                if numbers:
                    yield node, numbers

    def _named(self, code: Code, node_type: type[ast.AST]) -> Iterable[tuple[ast.AST, list[int]]]:
        if node_type is ast.Call:
            return [(node, self._by_name[call.name]) for node, call in code.calls.items() if call.name in self._by_name]
        names = code.source.names(node_type)
        return [(node, self._by_name[name]) for name in names.keys() & self._by_name.keys() for node in names[name]]
