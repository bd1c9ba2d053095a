"""The engine and the command. Only the legacy runtime and the harness import torch."""

__version__ = "0.1.0"
