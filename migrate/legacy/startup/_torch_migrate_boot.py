"""The script that the program's process starts with: SETTINGS (or `-` to join a run), then the program."""

import importlib
import importlib.util
import os
import sys
from types import ModuleType

ALIAS = "_torch_migrate"
JOIN = "-"


def load(name: str) -> ModuleType:
    """Import a module of the tool under a private name, which leaves `migrate` to the project."""
    if ALIAS not in sys.modules:
        package = os.path.dirname(os.path.dirname(os.path.dirname(os.path.realpath(__file__))))
        spec = importlib.util.spec_from_file_location(ALIAS, os.path.join(package, "__init__.py"))
        assert spec and spec.loader
        sys.modules[ALIAS] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[ALIAS])
    return importlib.import_module(f"{ALIAS}.{name}")


def main(settings: str, *arguments: str) -> None:
    if sys.flags.safe_path:
        sys.path.insert(0, "")  # the entry that `run` replaces
    launch = load("legacy.launch")
    try:
        if settings == JOIN:
            launch.join()
        else:
            launch.install(launch.Settings.decode(settings))
        launch.run(arguments)
    except load("errors").UserError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)


if __name__ == "__main__":
    main(*sys.argv[1:])
