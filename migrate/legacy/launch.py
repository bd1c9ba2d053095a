"""Start a program as `python` would, with old semantics for the project's code."""

import builtins
import importlib
import importlib.machinery
import importlib.util
import os
import pkgutil
import re
import runpy
import sys
import types
from collections.abc import Sequence
from pathlib import Path

from .. import trace
from ..errors import UserError
from . import loading, project
from .settings import ENVIRONMENT_VARIABLE, Settings
from .unsupported import Unsupported

STARTUP = Path(__file__).resolve().parent / "startup"
_NO_GPU = ("not compiled with CUDA", "no NVIDIA driver", "No CUDA GPUs", "torch.cuda.is_available() is False")
_active = False


def command(settings: Settings, arguments: Sequence[str]) -> list[str]:
    """The command line of a new process that calls `install(settings)` and `run(arguments)`."""
    require_torch()
    return [sys.executable, str(STARTUP / "_torch_migrate_boot.py"), settings.encode(), *arguments]


def install(settings: Settings) -> None:
    """Give old semantics to project code loaded from now on, here and in child processes. It cannot be undone.

    torch itself is patched only when the program starts, so patches made before `run` sit below the old rules.
    The trace starts empty and is written however the process ends, short of SIGKILL or a crash of Python.
    """
    require_torch()
    if settings.trace:
        try:
            trace.write(trace.Trace(settings.release), settings.trace)
        except OSError as error:
            raise UserError(f"cannot write the trace {settings.trace}: {error.strerror}") from error
    if settings.device in ("cpu", "simulated"):
        os.environ["CUDA_VISIBLE_DEVICES"] = ""
    os.environ[ENVIRONMENT_VARIABLE] = settings.encode()
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(STARTUP), os.environ.get("PYTHONPATH")]))
    join()


def join() -> None:
    """Take part in the run that the environment describes."""
    project.settings = Settings.decode(os.environ[ENVIRONMENT_VARIABLE])
    loading.install(before_project_code=_activate)


def run(arguments: Sequence[str]) -> None:
    """Run `[script, *args]` or `["-m", module, *args]` as `__main__`, in place of `sys.path[0]`'s program.

    An uncaught exception is printed without the runtime's frames, and becomes `SystemExit(1)`.
    """
    as_module = arguments[0] == "-m"
    if "TORCHELASTIC_RUN_ID" in os.environ:  # torch's launcher, which spelled its option otherwise
        arguments = [re.sub(r"^--local-rank=(\d+)$", r"--local_rank=\1", argument) for argument in arguments]
    _activate()
    sys.path[0] = os.getcwd() if as_module else os.path.dirname(os.path.realpath(arguments[0]))
    _unshadow(sys.path[0])
    main = sys.modules["__main__"] = types.ModuleType("__main__")
    vars(main).update(__builtins__=builtins, __annotations__={})
    try:
        if as_module:
            sys.argv = ["-m", *arguments[2:]]
            runpy._run_module_as_main(arguments[1])  # type: ignore[attr-defined]
        else:
            sys.argv = list(arguments)
            path = os.path.abspath(arguments[0])
            loader = importlib.machinery.SourceFileLoader("__main__", path)
            vars(main).update(__file__=path, __cached__=None, __loader__=loader)
            exec(loading.load(path), vars(main))
    except Unsupported:
        raise SystemExit(2) from None
    except Exception as error:
        if any(text in str(error) for text in _NO_GPU) and project.settings.device is None:
            error.add_note("torch-migrate: `--device simulated` or `--device cpu` runs CUDA code without a GPU")
        _hide_runtime_frames(error, set())
        sys.excepthook(type(error), error, error.__traceback__)
        raise SystemExit(1) from None


def require_torch(purpose: str = "running old code") -> None:
    for name in ("torch", "numpy"):
        if importlib.util.find_spec(name) is None:
            raise UserError(f"{purpose} needs {name}; install the `torch` extra: pip install 'torch-migrate[torch]'")


def _activate() -> None:
    global _active
    if _active:  # or on the way: the probe, or torch by a clash of names, may import a module of the project
        return
    _active = True
    if project.settings.device in ("cpu", "simulated"):
        importlib.import_module("..harness.probe.gpu", __package__).install(project.settings.device == "simulated")
    if probe := project.settings.probe:
        exec(compile(probe.read_bytes(), probe, "exec"), {"__name__": probe.stem, "__file__": str(probe)})
    importlib.import_module(".semantics", __package__).install()


def _unshadow(folder: str) -> None:
    """Let the project's `profile.py` or `migrate.py` win over a module that only torch or this tool imported."""
    for module in pkgutil.iter_modules([folder]):
        origin = getattr(getattr(sys.modules.get(module.name), "__spec__", None), "origin", None)
        if origin and os.path.isfile(origin) and not Path(origin).is_relative_to(folder):
            for name in [name for name in sys.modules if name.partition(".")[0] == module.name]:
                del sys.modules[name]


def _hide_runtime_frames(error: BaseException | None, seen: set[int]) -> None:
    if error is None or id(error) in seen:
        return
    seen.add(id(error))
    entries, entry = [], error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    kept = None
    for entry in reversed(entries):
        if not Path(entry.tb_frame.f_code.co_filename).is_relative_to(project.TOOL):
            kept = types.TracebackType(kept, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    error.__traceback__ = kept
    _hide_runtime_frames(error.__cause__, seen)
    _hide_runtime_frames(error.__context__, seen)
