"""The program sees what `python` would give it, and only the project's code is old."""

import json
import signal
import subprocess
import sys

import pytest
import torch

from migrate import trace
from migrate.errors import UserError
from migrate.legacy import Settings, command
from migrate.release import Release

HALVE = "def halve():\n    import torch\n    return (torch.LongTensor([7]) / 2).tolist()[0]\n"


def test_program_sees_what_python_gives(launch, tmp_path):
    files = {
        "tools/main.py": """
            import json, sys, migrate, profile
            def move(async=False):
                return async
            print(json.dumps([sys.argv, __name__, __file__, sys.path[0], input(), migrate.OWN, profile.OWN,
                              move(async=True), sys.modules["__main__"].move is move]))
            sys.exit(7)
        """,
        "tools/migrate.py": "OWN = 1",
        "tools/profile.py": "OWN = 2",
    }
    run = launch(tmp_path, "--from", "0.3", "tools/main.py", "--from", "x", "-m", "-h", files=files, stdin="typed\n")
    assert run.returncode == 7, run.stderr
    script = tmp_path / "tools/main.py"
    argv = ["tools/main.py", "--from", "x", "-m", "-h"]
    assert json.loads(run.stdout) == [argv, "__main__", str(script), str(script.parent), "typed", 1, 2, True, True]
    assert not list(tmp_path.rglob("*.pyc"))


def test_failure_points_at_the_program_and_keeps_the_trace(launch, tmp_path):
    files = {"main.py": "import torch\nx = torch.ones(2)[0]\ny = (torch.ones(2)\n     + torch.ones(3))\n"}
    run = launch(tmp_path, "--from", "0.3", "--trace", "t.json", "main.py", files=files)
    assert run.returncode == 1
    assert [line.strip() for line in run.stderr.splitlines() if "File " in line] == [
        f'File "{tmp_path / "main.py"}", line 3, in <module>'
    ]
    sites = trace.read(tmp_path / "t.json").files["main.py"].sites
    assert sites[trace.Position("Subscript", 2, 4, 2, 20)].differences == {"tensor-number"}
    assert sites[trace.Position("BinOp", 3, 5, 4, 20)].observations[0].raised


def test_old_semantics_follow_the_project_and_spare_libraries(launch, tmp_path):
    files = {
        "halving.py": HALVE,
        "env/site-packages/library.py": HALVE
        + "def total():\n    import torch\n    return torch.tensor([torch.ones(2).sum()])",
        "worker.py": "import torch\nprint((torch.LongTensor([7]) / 2)[0])",
        "loaded.py": "import torch\nclass Numbers:\n    __len__ = lambda self: 2\n    def __getitem__(self, i):\n"
        "        return (torch.LongTensor([7]) / 2)[0]",
        "main.py": """
            import json, multiprocessing, subprocess, sys
            from concurrent.futures import ThreadPoolExecutor
            import torch, torch.utils.data
            from halving import halve
            from loaded import Numbers

            if __name__ == "__main__":
                sys.path.append("env/site-packages")
                import library
                scope = {}
                exec(open("halving.py").read(), scope)
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    spawned = pool.apply(halve)
                print(json.dumps({
                    "library": [library.halve(), library.total().tolist()],
                    "exec": scope["halve"](),
                    "eval": eval(" (torch.LongTensor([7]) / 2)[0]"),
                    "thread": ThreadPoolExecutor().submit(halve).result(),
                    "loader": next(iter(torch.utils.data.DataLoader(Numbers(), num_workers=1)))[0],
                    "spawn": spawned,
                    "subprocess": int(subprocess.check_output([sys.executable, "worker.py"])),
                }))
        """,
    }
    run = launch(tmp_path, "--from", "0.3", "--trace", "t.json", "main.py", files=files)
    assert run.returncode == 0, run.stderr
    seen = json.loads(run.stdout)
    assert seen.pop("library") == [3.5, [2.0]]
    assert seen == dict.fromkeys(["exec", "eval", "thread", "loader", "spawn", "subprocess"], 3)
    traced = trace.read(tmp_path / "t.json").files
    assert set(traced) == {"main.py", "halving.py", "worker.py", "loaded.py"}
    for name in ("worker.py", "loaded.py"):
        assert any("integer-division" in site.differences for site in traced[name].sites.values())


@pytest.mark.parametrize("options", [[], ["--trace", "t.json"]], ids=["plain", "traced"])
def test_pytest_as_a_module(launch, tmp_path, options):
    files = {
        "halving.py": HALVE,
        "test_old.py": """
            import torch
            from halving import halve
            def test_old():
                assert halve() == 3 and type(torch.ones(2).cuda(async=True)[0]) is float
            def test_explained():
                assert halve() == 4
        """,
    }
    run = launch(tmp_path, "--from", "0.3", "--device", "cpu", *options, "-m", "pytest", "-q", files=files)
    assert run.returncode == 1
    assert "1 failed, 1 passed" in run.stdout
    assert options or "assert 3 == 4" in run.stdout
    assert not list(tmp_path.rglob("*.pyc"))


def test_sigterm_keeps_the_trace_and_the_probe_runs_first(tmp_path):
    (tmp_path / "probe.py").write_text("print('probe', end=' ')")
    (tmp_path / "main.py").write_text(
        "import time, torch\ndef main():\n    torch.ones(2).sum()\n"
        "    print('ready', flush=True)\n    time.sleep(600)\nmain()"
    )
    settings = Settings(tmp_path, Release.V0_3_1, trace=tmp_path / "t.json", probe=tmp_path / "probe.py")
    with subprocess.Popen(command(settings, ["main.py"]), cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        line = process.stdout.readline()
        process.terminate()
    assert (line, process.returncode) == ("probe ready\n", -signal.SIGTERM)
    sites = trace.read(tmp_path / "t.json").files["main.py"].sites
    assert sites[trace.Position("Call", 3, 4, 3, 23)].differences == {"tensor-number"}
    assert not sites[trace.Position("Call", 6, 0, 6, 6)].observations[0].raised


def test_unsupported_feature_stops_with_one_line(launch, tmp_path):
    files = {"main.py": "from torch.utils.ffi import _wrap_function\n_wrap_function(print, None)\nprint('went on')"}
    run = launch(tmp_path, "--from", "0.4", "main.py", files=files)
    message = "torch-migrate: main.py:2: torch.utils.ffi._wrap_function cannot be reproduced on today's torch\n"
    assert (run.returncode, run.stdout, run.stderr) == (2, "", message)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--from", "0.3", "absent.py"], "absent.py is not a file"),
        (["--from", "1.0", "main.py"], "Invalid value for '--from'"),
        (["--from", "0.3", "--root", "inner", "main.py"], "outside --root"),
        (["--from", "0.3", "--trace", "absent/t.json", "main.py"], "cannot write the trace"),
    ],
)
def test_bad_input(launch, tmp_path, arguments, message):
    run = launch(tmp_path, *arguments, files={"main.py": "", "inner/other.py": ""})
    assert run.returncode == 2
    assert message in run.stderr and "Traceback" not in run.stderr


@pytest.mark.skipif(torch.cuda.is_available(), reason="there is a GPU")
def test_cuda_without_a_gpu(launch, tmp_path):
    run = launch(tmp_path, "--from", "0.3", "--device", "cuda", "main.py", files={"main.py": "print('ran')"})
    assert (run.returncode, run.stdout) == (2, "")
    assert "no GPU" in run.stderr


def test_missing_torch_names_the_extra(monkeypatch, tmp_path):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(UserError, match=r"torch-migrate\[torch\]"):
        command(Settings(tmp_path, Release.V0_3_1), ["main.py"])


def test_command_and_trace_do_not_import_torch(fixtures):
    code = "import sys, migrate.cli.run, migrate.trace; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=fixtures.parent).returncode == 0
