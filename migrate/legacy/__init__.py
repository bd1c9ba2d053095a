"""Runs untouched PyTorch 0.3 and 0.4 code with its old results on today's torch.

From outside the program's process, start `command(settings, ["train.py", ...])`. From inside it, call
`install(settings)` and then `run(["train.py", ...])`. Importing this package does not import torch.

Everything here uses relative imports only: the program's process loads the package under a private name,
which leaves `import migrate` to the project.
"""

from .launch import command, install, run
from .settings import Settings

__all__ = ["Settings", "command", "install", "run"]
