import multiprocessing
import runpy
import textwrap
from pathlib import Path
from types import SimpleNamespace

import pytest

from migrate.harness import process
from migrate.harness.devices import has_gpu
from migrate.harness.limits import UNCONFINED
from migrate.harness.verification import verify
from migrate.release import SPELLINGS


class ForkedPython:
    """Stands in for `Popen`. Importing torch anew would take most of each test's time."""

    def __init__(self, argv, *, cwd, env, stdout, stderr, **options):
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(["torch", "torch._dynamo", "numpy.random"])
        arguments = {"argv": argv, "cwd": cwd, "environment": env, "stdout": stdout.name, "stderr": stderr.name}
        script = str(Path(__file__).with_name("forked_python.py"))
        self.process = context.Process(target=runpy.run_path, args=(script, {"arguments": arguments}))
        self.process.start()
        self.pid = self.process.pid

    def poll(self):
        return self.process.exitcode

    def wait(self):
        self.process.join()

    returncode = property(poll)


@pytest.fixture
def forked(monkeypatch):
    monkeypatch.setenv(UNCONFINED, "1")  # confinement has its own tests, in real processes
    monkeypatch.setattr(process, "subprocess", SimpleNamespace(Popen=ForkedPython))


@pytest.fixture
def write(tmp_path):
    def write(folder, files):
        for name, text in ({"main.py": files} if isinstance(files, str) else files).items():
            path = tmp_path / folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(textwrap.dedent(text).lstrip("\n"))
        return tmp_path / folder

    return write


@pytest.fixture
def check_in_new_processes(write):
    def check(before, after=None, release="0.4", run="python main.py", devices=("cpu",), **options):
        sides = write("before", before), write("after", after or before)
        return verify(*sides, SPELLINGS[release], [run], devices=devices, **options)

    return check


@pytest.fixture
def check(forked, check_in_new_processes):
    return check_in_new_processes


def pytest_runtest_setup(item):
    if item.get_closest_marker("cuda") and not has_gpu():
        pytest.skip("needs a GPU, and torch finds none")
