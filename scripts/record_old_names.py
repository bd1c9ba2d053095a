"""List the public names that an old torch had, for `migrate/differences/old_names`.

Usage: OLD_PYTHON scripts/record_old_names.py > 0.3.txt
       python scripts/record_old_names.py PYTORCH_CHECKOUT > 0.4.txt

A checkout need not be built. It gives some names too many, and a test for one of those gets today's answer.
This file also runs on Python 3.6.
"""

import ast
import importlib
import pkgutil
import re
import sys
from pathlib import Path

SUBMODULES = """autograd backends backends.cudnn cuda distributions nn nn.functional nn.init nn.parallel nn.utils nn.utils.rnn
optim optim.lr_scheduler utils utils.data"""
MODULES = ["torch", *("torch." + name for name in SUBMODULES.split())]
DECLARED = re.compile(r"""^\s*(?:- func: |(?:python_)?name: |\{"|\.\. auto\w+:: )(\w+)""", re.MULTILINE)
INTERNAL = re.compile(r".*_(out|backward\w*)|(s_)?(native|th|cudnn|mkldnn)_\w+")


def of_installed():
    import torch

    for name in MODULES:
        module = importlib.import_module(name)
        yield name, {*dir(module), *(each[1] for each in pkgutil.iter_modules(getattr(module, "__path__", [])))}
    kinds = (torch.FloatTensor, torch.LongTensor, torch.ByteTensor, torch.cuda.FloatTensor, torch.sparse.FloatTensor)
    yield "torch.Tensor", {name for kind in (*kinds, torch.autograd.Variable) for name in dir(kind)}
    yield "torch.nn.Module", set(dir(torch.nn.Module()))


def bound_in(path):
    """All that a file defines, assigns or imports at any depth, but for the local variables of functions."""
    names, waiting = set(), [ast.parse(re.sub(r"\basync\b", "async_", path.read_text(encoding="utf-8")))]
    for node in waiting:
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.split(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif isinstance(node, ast.ImportFrom) and node.level and node.names[0].name == "*":
            names |= of_module(path.parent.joinpath(*node.module.split(".")))
        if not isinstance(node, ast.FunctionDef):
            waiting.extend(ast.iter_child_nodes(node))
    return names


def of_module(path):
    if not path.is_dir():
        return bound_in(path.with_suffix(".py"))
    return bound_in(path / "__init__.py") | {each.stem for each in path.iterdir() if each.suffix in ("", ".py")}


def of_checkout(root):
    native = [root / "aten/src/ATen" / name for name in ("Declarations.cwrap", "native/native_functions.yaml")]
    native += [*root.glob("tools/autograd/templates/python_*.cpp"), root / "torch/csrc/Module.cpp"]
    native += [root / "torch/csrc/autograd/python_variable.cpp", root / "docs/source/tensors.rst"]
    declared = (name for path in native for name in DECLARED.findall(path.read_text(encoding="utf-8")))
    compiled = {name for name in declared if not INTERNAL.fullmatch(name)}
    documented = "".join(path.read_text(encoding="utf-8") for path in root.glob("docs/source/tensor*.rst"))
    types = set(re.findall(r"torch\.(\w+)", documented)) | {"Size", "Generator", "default_generator", "version"}
    added = {"torch": compiled | types | {"has_cudnn", "has_mkl", "FatalError"}}  # by C++, when torch is imported
    added["torch.cuda"] = set(re.findall(r"torch\.cuda\.(\w+)", documented))
    for name in MODULES:
        yield name, of_module(root.joinpath(*name.split("."))) | added.get(name, set())
    yield "torch.Tensor", compiled | of_module(root / "torch/tensor")
    yield "torch.nn.Module", of_module(root / "torch/nn/modules/module") | {"training"}


if __name__ == "__main__":
    for owner, found in of_checkout(Path(sys.argv[1])) if sys.argv[1:] else of_installed():
        print(owner, *sorted(name for name in found if name.isidentifier() and not name.startswith("_")))
