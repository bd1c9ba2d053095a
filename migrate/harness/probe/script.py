"""Run a script as `python` would, but through `compile`, which Python itself does not use for the main program."""

import builtins
import importlib.machinery
import os
import sys
import types


def main():
    # type: () -> None
    sys.argv = sys.argv[1:]
    path = os.path.abspath(sys.argv[0])
    sys.path[0] = os.path.dirname(os.path.realpath(path))
    module = sys.modules["__main__"] = types.ModuleType("__main__")
    loader = importlib.machinery.SourceFileLoader("__main__", path)
    vars(module).update(__builtins__=builtins, __file__=path, __cached__=None, __loader__=loader)
    exec(compile(loader.get_data(path), path, "exec", dont_inherit=True), vars(module))


if __name__ == "__main__":
    main()
