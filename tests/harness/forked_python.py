"""Does what `python ARGV` would, in a fork of a process that has imported torch already. See conftest.py."""

import atexit
import gc
import importlib
import multiprocessing
import os
import runpy
import sys
import sysconfig


def main(argv, cwd, environment, stdout, stderr):
    os.setsid()
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(environment)
    gc.freeze()
    multiprocessing.set_start_method("fork", force=True)
    for descriptor, path in ((1, stdout), (2, stderr)):
        os.dup2(os.open(path, os.O_WRONLY), descriptor)
    installed = [entry for entry in sys.path if entry.startswith((sys.prefix, sys.base_prefix))]
    sys.path[:] = [*environment["PYTHONPATH"].split(os.pathsep), *installed, sysconfig.get_path("purelib")]
    sys.dont_write_bytecode = True
    for name in [name for name in sys.modules if name.partition(".")[0] in ("sitecustomize", "migrate", "__mp_main__")]:
        del sys.modules[name]
    atexit._clear()
    importlib.import_module("sitecustomize")
    sys.argv = argv[1:]
    sys.path.insert(0, os.path.dirname(os.path.abspath(argv[1])))
    status = 0
    try:
        runpy.run_path(os.path.abspath(argv[1]), run_name="__main__")
    except SystemExit as stop:
        status = stop.code or 0
    except BaseException:
        sys.excepthook(*sys.exc_info())
        status = 1
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status if isinstance(status, int) else 1)


if __name__ == "<run_path>":
    main(**globals()["arguments"])
