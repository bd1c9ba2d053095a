"""The entry point, under a name that a user's own `migrate.py` or `codemods/` cannot shadow."""

import atexit
import gc
import os
import sys

__all__ = ["assert_equivalent", "main"]


def main() -> None:
    try:
        _run_command()
    except KeyboardInterrupt:  # during the imports, before the command can answer it
        sys.exit(130)


def _run_command() -> None:
    # Modules and trees live until the end. Searching them for garbage, on the way or at exit, is a fifth of a short run.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
    try:
        import codemods  # noqa: F401
        import migrate  # noqa: F401
    finally:
        del sys.path[0]
    from migrate.cli import cli

    cli(prog_name="torch-migrate")


def assert_equivalent(
    command: str,
    *,
    before: str | os.PathLike[str] | None = None,
    after: str | os.PathLike[str] = ".",
    release: str | None = None,
    devices: tuple[str, ...] | list[str] = (),
    max_steps: int | None = None,
    timeout: float | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    before_python: str | os.PathLike[str] | None = None,
    quick: bool = False,
    unconfined: bool = False,
) -> str:
    """Run `torch-migrate verify`. Return its report if the verdict is "equivalent", else raise `AssertionError`."""
    __tracebackhide__ = True  # for pytest
    import subprocess

    options = {"run": command, "before": before, "after": after, "from": release, "before-python": before_python}
    numbers = {"max-steps": max_steps, "timeout": timeout, "rtol": rtol, "atol": atol}
    given = [*options.items(), *numbers.items(), *(("device", device) for device in devices)]
    # In a process of its own, since the caller may have imported a `migrate` that is not ours.
    argv = [sys.executable, __file__, "verify", *(f"--{name}={value}" for name, value in given if value is not None)]
    argv += ["--quick"] * quick + ["--unconfined"] * unconfined
    done = subprocess.run(argv, capture_output=True, text=True, errors="replace")
    if done.returncode:
        raise AssertionError(done.stdout + done.stderr)
    return done.stdout


if __name__ == "__main__":
    main()
