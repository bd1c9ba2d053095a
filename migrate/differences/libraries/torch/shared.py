"""What the entries have in common."""

from textwrap import dedent
from typing import Any

_IMPORTS = {
    "nn.": "import torch.nn as nn",
    "F.": "import torch.nn.functional as F",
    "Variable(": "from torch.autograd import Variable",
}
# 0.4 has no build to record from.
ONLY_0_4: dict[str, Any] = {"eras": ("0.4",), "is_recorded": False}


def change(version: str, example: str) -> dict[str, Any]:
    """The fields of an entry that follow from the release that differs, and its example with the usual imports."""
    imports = ["import torch", *(line for sign, line in _IMPORTS.items() if sign in example)]
    return {
        "changed_in": version,
        "link": f"https://github.com/pytorch/pytorch/releases/tag/v{version}.0",
        "example": "\n".join([*imports, dedent(example).strip()]),
    }


def importing(dotted: str, then: str = "") -> str:
    module, _, name = dotted.rpartition(".")
    return f"from {module} import {name}\n{then or f'r = {name} is not None'}"
