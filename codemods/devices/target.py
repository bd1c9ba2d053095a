"""How a file spells "the GPU if there is one", and asks whether there is."""

import ast
import re
from dataclasses import replace
from itertools import count

from codemods.devices.choice import is_chosen
from migrate.rewrite import Code, Edit, Project

HAS_GPU = "{torch}.cuda.is_available()"
# `is_available()` starts the driver, which then ignores CUDA_VISIBLE_DEVICES and cannot be forked. This does not.
HAS_GPU_UNSTARTED = "{torch}.cuda.device_count() > 0"
PREPARES_CUDA = re.compile(
    r"CUDA_(VISIBLE|DEVICE|LAUNCH|CACHE)|multiprocessing|concurrent\.futures|^fork$|setGPU|joblib"
)

VARIABLE = "NAME = {torch}.device('cuda' if {torch}.cuda.is_available() else 'cpu')"
FUNCTION = '''
def NAME(card=None):
    """The given GPU, or else the current one. Without a GPU, the CPU."""
    if not {torch}.cuda.is_available():
        return {torch}.device('cpu')
    return {torch}.device(card) if isinstance(card, (str, {torch}.device)) else {torch}.device('cuda', card)
'''
NAMES = {VARIABLE: ("device", "DEVICE", "torch_device"), FUNCTION: ("get_device", "pick_device")}


def prepares_cuda(project: Project) -> bool:
    """Whether it picks its cards or forks as it runs, so that nothing may start CUDA sooner than before."""
    if b"CUDA_VISIBLE_DEVICES" in project.nearby:
        return True
    for source, code in project.files.items():
        words = [
            *(node.value for node in source.all(ast.Constant) if not isinstance(code.parent(node), ast.Expr)),
            *(node.name for node in source.all(ast.alias)),
            *(node.module for node in source.all(ast.ImportFrom)),
            *source.names(ast.keyword),
            *source.names(ast.Attribute),
        ]
        if any(isinstance(word, str) and PREPARES_CUDA.search(word) for word in words):
            return True
        if re.search(r"%(set_)?env\s+CUDA_", source.text):
            return True
    return False


def has_gpu_early(code: Code) -> str:
    """The test for a place where the old code did not start CUDA."""
    return HAS_GPU_UNSTARTED if code.project.survey(prepares_cuda) else HAS_GPU


def or_else(code: Code, node: ast.AST, on_cpu: str, test: str = HAS_GPU) -> Edit:
    return code.edit.wrap(node, f"{{it}} if {test} else {on_cpu}")


class Target:
    """The device at one place. `spelled` goes into an edit, which `defined` then completes."""

    def __init__(self, code: Code, at: ast.AST, has_card: bool = False) -> None:
        self._code = code
        self.is_variable = is_variable = not has_card and code in code.project.survey(_files_with_one_device)
        template = VARIABLE if is_variable else FUNCTION
        self.name, self._is_defined = _name_for(code, template, at)
        code.edit.new_names.add(self.name)
        self._definition = template.replace("NAME", self.name)
        self.spelled = self.name if is_variable else f"{self.name}()"

    def defined(self, edit: Edit) -> Edit:
        if self._is_defined:
            return edit
        style = self._code.edit.style
        text = self._definition.replace("{torch}", style.torch or "torch").replace("'", style.quote)
        return replace(edit, needs=(*edit.needs, *["import torch"] * (style.torch is None), text))


def _files_with_one_device(project: Project) -> set[Code]:
    """Those that can settle on their device as they are imported."""
    if project.survey(prepares_cuda):
        return set()
    with_cards = {
        code
        for code, call in project.calls("cuda")
        if call.arg(0, "device", "device_id") and not is_chosen(code, call.node)
    }
    return {code for code in project.files.values() if code not in with_cards and not _imports_torch_late(code)}


def _imports_torch_late(code: Code) -> bool:
    uses = (node.lineno for node in code.source.named(ast.Attribute, "cuda"))
    first_use = min(uses, default=len(code.source.line_starts))
    imports = (node for node in code.source.tree.body if isinstance(node, ast.Import))
    name = code.edit.style.torch
    lines = [node.lineno for node in imports for a in node.names if (a.asname or a.name.partition(".")[0]) == name]
    return bool(lines) and lines[0] >= first_use


def _name_for(code: Code, template: str, at: ast.AST) -> tuple[str, bool]:
    """A name that means nothing else in the file, and whether the file has this very definition of it already."""
    source, preferred = code.source, NAMES[template]
    for number in count():
        name = preferred[number] if number < len(preferred) else f"{preferred[0]}_{number}"
        made = _definition_in(code, template, name)
        stores = [node for node in source.named(ast.Name, name) if not isinstance(node.ctx, ast.Load)]
        binders = sum(name in names for names in source.scopes.bound.values())
        if made and made.lineno < code.statement(at).lineno and binders == 1 and len(stores) <= 1:
            return name, True
        if not binders and not source.named(ast.Name, name) and not _is_shared(code.project, template, name):
            return name, False
    raise AssertionError


def _definition_in(code: Code, template: str, name: str) -> ast.stmt | None:
    wanted = ast.parse(template.replace("NAME", name).replace("{torch}", code.edit.style.torch or "torch")).body[0]
    alike = (node for node in code.source.tree.body if type(node) is type(wanted))
    named = (node for node in alike if getattr(node, "name", None) == getattr(wanted, "name", None))
    return next((node for node in named if ast.dump(node) == ast.dump(wanted)), None)


def _is_shared(project: Project, template: str, name: str) -> bool:
    """Whether `import *` could carry another meaning of the name from one file to another."""
    return project.survey(_has_star_import) and any(
        name in source.scopes.bound[source.tree] and not _definition_in(code, template, name)
        for source, code in project.files.items()
    )


def _has_star_import(project: Project) -> bool:
    return any(alias.name == "*" for source in project.files for alias in source.all(ast.alias))
