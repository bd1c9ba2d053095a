"""The old rules, one module per area. Importing a module registers its rules."""

import importlib
import re
import warnings

import torch

from ...errors import UserError
from .. import project
from ..runtime import describe, operations, saved, slots
from ..tracing import recorder

# Rules on one operation nest in this order: a later module's rule runs first and calls the earlier one.
AREAS = (
    "broadcasting",
    "gradients",
    "arithmetic",
    "masks",
    "reductions",
    "shapes",
    "indexing",
    "leaves",
    "empties",
    "exceptions",
    "factories",
    "types",
    "features",
    "variables",
    "backward",
    "functions",
    "linalg",
    "fft",
    "arguments",
    "text",
    "functional",
    "losses",
    "recurrent",
    "modules",
    "hooks",
    "layers",
    "optimizers",
    "schedulers",
    "distributions",
    "data",
    "checkpoints",
    "old_files",
    "devices",
    "gone",
    "removed",
    "internals",
    "registered",
    "numpy",
    "array_numbers",
    "standard_library",
    "pandas",
    "small_libraries",
    "pillow",
    "torchvision",
)


def install() -> None:
    if project.settings.device == "cuda" and not torch.cuda.is_available():
        raise UserError("--device cuda was asked for, but torch finds no GPU")
    # torch's notices about old spellings would name the runtime's lines, and the spellings are the point here.
    warnings.filterwarnings("ignore", module=re.escape(__name__.partition(".")[0]) + r"(_probe)?\.")
    areas = {name: importlib.import_module(f".{name}", __name__) for name in AREAS}
    operations.install()
    slots.stop_being_a_sequence(torch.Tensor)
    saved.install()
    recorder.WithTorch.describe = describe.describe
    recorder.WithTorch.iterate = areas["indexing"].traced_iteration
    recorder.WithTorch.test = areas["empties"].traced_truth_test
