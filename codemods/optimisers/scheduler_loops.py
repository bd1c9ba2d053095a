"""A scheduler that is stepped once in each round of one loop, and the natural way to write that today."""

import ast
from dataclasses import dataclass

from codemods.optimisers.scheduler_history import (
    constructions,
    is_epoch_moved,
    is_rate_moved,
    is_repeated,
    is_restarted,
    last_epoch_of,
    scaling_gives_the_same,
)
from codemods.optimisers.scheduler_kinds import BY_EPOCH, is_counting, schedule_of, steps_of
from codemods.ordering import start_of
from codemods.stand_ins import calling
from migrate.facts import Fact, Kind
from migrate.rewrite import CallSite, Code, Edit
from migrate.rewrite.usage import is_pure, same

SET_EPOCH = "schedulers.set_epoch"
SMOOTH = ("ExponentialLR", "CosineAnnealingLR", "LambdaLR")  # scaling and the closed form differ only in rounding


@dataclass
class EpochLoop:
    code: Code
    step: CallSite
    statement: ast.stmt
    loop: ast.For
    built: list[tuple[Code, CallSite]]  # each construction that the step can belong to

    @classmethod
    def of(cls, code: Code, step: CallSite) -> "EpochLoop | None":
        known, statement = code.of(step.receiver), code.parent(step.node)
        loop = code.parent(statement)
        if not (isinstance(statement, ast.Expr) and isinstance(loop, ast.For) and statement in loop.body):
            return None
        if not known.all(lambda value: value.kind is Kind.OBJECT and schedule_of(value) in BY_EPOCH):
            return None
        built = [(home, home.calls[node]) for home, node in code.project.survey(constructions) if node in known.origins]
        is_alone = len(steps_of(code, known)) == 1 and not is_repeated(code, loop, known.origins, set())
        is_alone = is_alone and not is_epoch_moved(code.project) and not _leaves_the_project(code, known)
        if not built or not is_alone or loop.orelse or not is_pure(step.receiver or step.node):
            return None
        found = cls(code, step, statement, loop, built)
        return None if found._may_be_replaced() else found

    def _may_be_replaced(self) -> bool:
        """By another scheduler during the loop, which would count from another round."""
        inside = list(ast.walk(self.loop))
        stores = [node for node in inside if isinstance(getattr(node, "ctx", None), ast.Store)]
        calls = (node for node in inside if isinstance(node, ast.Call))
        reached = {function for node in calls for function in self.code.project.functions_reached(node)}
        is_rebuilt = any(call.node in inside or home.scope(call.node) in reached for home, call in self.built)
        return is_rebuilt or any(ast.unparse(each) == ast.unparse(self.step.receiver or self.loop) for each in stores)

    def natural_edits(self) -> list[Edit] | None:
        """The step at the end of the loop; or else in all rounds but the first; or else given its epoch."""
        first = self._first_round()
        counts = is_counting(self.step) or (first == "0" and self._is_given_the_counter())
        if counts and self._scales_alike():
            return self._moved() or self._guarded(first)
        return self._by_epoch(first) if is_counting(self.step) else None

    def _first_round(self) -> str | None:
        """The text of the counter's first value, if it goes up by one and the step is made in every round."""
        code, loop = self.code, self.loop
        bounds = code.call(loop.iter, "range", "xrange", "trange")
        if not bounds or bounds.is_opaque or len(bounds.args) not in (1, 2) or not isinstance(loop.target, ast.Name):
            return None
        start = bounds.args[0] if len(bounds.args) == 2 else ast.Constant(0)
        inside = (node for statement in loop.body for node in ast.walk(statement))
        stores = {ast.unparse(node) for node in inside if isinstance(getattr(node, "ctx", None), ast.Store)}
        is_stable = is_pure(start) and stores.isdisjoint(map(ast.unparse, (loop.target, *ast.walk(start))))
        is_skipped = any(start_of(each) < start_of(self.statement) for each in self._continues())
        return ast.unparse(start) if is_stable and not is_skipped else None

    def _is_given_the_counter(self) -> bool:
        given = self.step.arg(0, "epoch")
        return given is not None and same(given, self.loop.target)

    def _continues(self) -> list[ast.AST]:
        def loop_of(node: ast.AST) -> ast.AST:
            return next(each for each in self.code.ancestors(node) if isinstance(each, ast.For | ast.While))

        return [node for node in ast.walk(self.loop) if isinstance(node, ast.Continue) and loop_of(node) is self.loop]

    def _scales_alike(self) -> bool:
        for home, call in self.built:
            known = home.of(call.node)
            if last_epoch_of(call, known) is not None or call.is_opaque:
                return False
            if call.name != "LambdaLR" and (is_restarted(home, call.node) or home.project.survey(is_rate_moved)):
                return False
            if call.name not in SMOOTH and not scaling_gives_the_same(home, call, known):
                return False
        return not any(call.name == "LambdaLR" and home.project.survey(is_rate_moved) for home, call in self.built)

    def _opens_the_round(self) -> bool:
        """Whether nothing before it in the loop can use a rate."""
        earlier = self.loop.body[: self.loop.body.index(self.statement)]
        nodes = [node for statement in earlier for node in ast.walk(statement)]
        calls = (self.code.calls[node] for node in nodes if isinstance(node, ast.Call))
        are_harmless = all(
            (call.library or "").startswith(("time.", "builtins.", "logging."))
            or call.name == "format"
            or (call.name == "step" and self.code.of(call.receiver).all(schedule_of))
            for call in calls
        )
        return are_harmless and not any(getattr(node, "attr", "") in ("param_groups", "last_epoch") for node in nodes)

    def _moved(self) -> list[Edit] | None:
        """After the last round the rate is then one epoch on, so nothing may use it. A lambda may have no such epoch."""
        code, last = self.code, self.loop.body[-1]
        lines = range(self.statement.lineno - 1, self.statement.lineno + 1)
        is_commented = any(line in code.source.comments for line in lines)
        if self._continues() or is_commented or not self._opens_the_round() or self._is_used_afterwards():
            return None
        if any(call.name == "LambdaLR" for _, call in self.built) or "volatile" in code.source.line(
            last.end_lineno or 1
        ):
            return None  # the line of a flag is deleted, with whatever is added to it
        added = code.edit.insert_line(last, "{it}.step()", is_below=True, it=ast.unparse(self.step.receiver or last))
        return [code.edit.delete(self.statement), added] if added and last is not self.statement else None

    def _is_used_afterwards(self) -> bool:
        code, scope = self.code, self.code.scope(self.loop)
        names = [self.step.receiver, *(call.arg(0, "optimizer") for _, call in self.built)]
        if any(home is not code or code.scope(call.node) is not scope for home, call in self.built):
            return True
        end = code.source.span(self.loop).end
        later = [node for node in code.calls if code.scope(node) is scope and code.source.span(node).start >= end]
        reached = {function for node in later for function in code.project.functions_reached(node)}
        if any(home.scope(call.node) in reached for home, call in code.project.calls("step")):
            return True
        for name in names:
            if not isinstance(name, ast.Name) or any(
                code.scope(each) is scope for each in code.source.named(ast.arg, name.id)
            ):
                return True
            for each in code.source.scopes.mentions(name):
                if code.scope(each) in reached or (code.scope(each) is scope and code.source.span(each).start >= end):
                    return True
                if isinstance(each.ctx, ast.Load) and self._may_get_another_name(each):
                    return True
        return False

    def _may_get_another_name(self, use: ast.Name) -> bool:
        """The optimiser, the scheduler or a group of rates. Code after the loop could then reach it unseen."""
        code, statement = self.code, self.code.statement(use)
        if code.call_on(use) or any(code.parent(use) in (call.node, *call.node.keywords) for _, call in self.built):
            return False
        if isinstance(statement, ast.Assign) and not code.call(statement.value):
            return not self._reads_a_rate(use)
        return code.scope(use) is code.scope(self.loop) and self.loop not in code.ancestors(use)

    def _reads_a_rate(self, use: ast.Name) -> bool:
        keys = (each.slice for each in self.code.ancestors(use) if isinstance(each, ast.Subscript))
        return any(getattr(key, "value", None) == "lr" for key in keys)

    def _guarded(self, first: str | None) -> list[Edit] | None:
        """Building the scheduler has begun the first epoch."""
        code = self.code
        edits = first and code.edit.nest(
            [self.statement], "if {counter} > {first}:", counter=self._counter, first=first
        )
        removals = [code.edit.remove_argument(self.step.node, each) for each in code.edit.arguments(self.step.node)]
        return [*edits, *removals] if edits else None

    def _by_epoch(self, first: str | None) -> list[Edit] | None:
        given = {
            ast.unparse(last) if (last := last_epoch_of(call, home.of(call.node))) else "-1"
            for home, call in self.built
        }
        if first is None or any(call.is_opaque for _, call in self.built) or not self._opens_the_round():
            return None
        if given == {"-1"}:
            epoch = ast.unparse(ast.parse(f"{self._counter} - ({first})")).removesuffix(" - 0")
        elif given == {f"{first} - 1"} and self._is_built_with_the_same(first):
            epoch = self._counter
        else:
            return None
        return [
            calling(self.code, self.step.node, SET_EPOCH, "({it}, {epoch})", it=self.step.receiver or "", epoch=epoch)
        ]

    def _is_built_with_the_same(self, first: str) -> bool:
        """Whether `first` means at the construction what it means at the loop."""
        code, scope = self.code, self.code.scope(self.loop)
        if any(home is not code or code.scope(call.node) is not scope for home, call in self.built):
            return False
        start = min(start_of(call.node) for _, call in self.built)
        nodes = (*code.source.all(ast.Name), *code.source.all(ast.Attribute))
        stores = (
            node
            for node in nodes
            if isinstance(getattr(node, "ctx", None), ast.Store) and start < start_of(node) < start_of(self.loop)
        )
        return not any(ast.unparse(store) in first for store in stores)

    @property
    def _counter(self) -> str:
        return ast.unparse(self.loop.target)


def _leaves_the_project(code: Code, scheduler: Fact) -> bool:
    """Whether code that is not seen can step it."""
    for home in code.project.files.values():
        for call in home.calls.values():
            given = [*call.node.args, *(keyword.value for keyword in call.node.keywords)]
            is_given = any(not home.of(each).origins.isdisjoint(scheduler.origins) for each in given)
            if is_given and not call.is_ours and not call.is_from("builtins"):
                return True
            if (
                call.name == "step"
                and home.of(call.receiver).any(lambda value: value.is_unknown)
                and "sched" in home.text(call.node).lower()
            ):
                return True
    return False
