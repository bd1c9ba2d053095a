"""The libcst side of `legacy-function`: turn an instance-style class into a static one."""

from collections.abc import Sequence

import libcst as cst


class RenameSelf(cst.CSTTransformer):
    def __init__(self, name: str) -> None:
        self._name = name

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.Name:
        return updated_node.with_changes(value="ctx") if updated_node.value == self._name else updated_node


class PadGradients(cst.CSTTransformer):
    """`backward` must return a gradient for each argument of `forward`, settings included."""

    def __init__(self, count: int) -> None:
        self._count = count

    def visit_FunctionDef(self, node: cst.FunctionDef) -> bool:
        return node.name.value == "backward"

    def leave_Return(self, original_node: cst.Return, updated_node: cst.Return) -> cst.Return:
        value, padding = updated_node.value, [cst.Element(cst.Name("None"))] * self._count
        if value is None or not padding:
            return updated_node
        if isinstance(value, cst.Tuple):
            return updated_node.with_changes(value=value.with_changes(elements=[*value.elements, *padding]))
        return updated_node.with_changes(value=cst.Tuple([cst.Element(value), *padding], lpar=[], rpar=[]))


class MakeStatic(cst.CSTTransformer):
    """`settings` are the parameters of `__init__`, and `stored` the lines that keep them on the context."""

    def __init__(self, name: str, settings: Sequence[str], stored: Sequence[str]) -> None:
        self._name, self._settings, self._stored = name, settings, stored

    def leave_ClassDef(self, original_node: cst.ClassDef, updated_node: cst.ClassDef) -> cst.ClassDef:
        if updated_node.name.value != self._name:
            return updated_node
        body: list[cst.CSTNode] = []
        leading = None
        for statement in updated_node.body.body:
            if isinstance(statement, cst.FunctionDef) and statement.name.value == "__init__":
                leading = statement.leading_lines
                continue
            if isinstance(statement, cst.FunctionDef):
                statement = self._static(statement)
            if leading is not None:
                statement, leading = statement.with_changes(leading_lines=leading), None
            body.append(statement)
        return updated_node.with_changes(body=updated_node.body.with_changes(body=body))

    def _static(self, method: cst.FunctionDef) -> cst.FunctionDef:
        method = cst.ensure_type(method.visit(RenameSelf(method.params.params[0].name.value)), cst.FunctionDef)
        if method.name.value == "backward":
            method = cst.ensure_type(method.visit(PadGradients(len(self._settings))), cst.FunctionDef)
        elif self._stored or self._settings:
            parameters = [*method.params.params, *(cst.Param(cst.Name(name)) for name in self._settings)]
            body = list(method.body.body)
            start = int(method.get_docstring() is not None)
            body[start:start] = map(cst.parse_statement, self._stored)
            method = method.with_changes(
                params=method.params.with_changes(params=parameters), body=method.body.with_changes(body=body)
            )
        return method.with_changes(decorators=[cst.Decorator(cst.Name("staticmethod")), *method.decorators])
