"""Migrated fixtures against the installed torch. These run a compiler, so there is one for each language."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from migrate.cli import cli

FIXTURES = Path(__file__).parents[2] / "fixtures" / "native"


def migrated(name, folder):
    result = CliRunner().invoke(cli, ["apply", "--from", "0.4", "--output", str(folder), str(FIXTURES / name)])
    assert result.exit_code == 0, result.output
    return folder


def run(*command, cwd):
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_the_extension_builds_and_matches_its_python_reference(tmp_path):
    after = migrated("extension", tmp_path / "after")
    output = run(sys.executable, "setup.py", "build_ext", "--inplace", "--build-temp", tmp_path / "objects", cwd=after)
    assert "-Wdeprecated-declarations" not in output
    before = shutil.copytree(FIXTURES / "reference", tmp_path / "before")
    shutil.copy(FIXTURES / "extension" / "train.py", before)
    sides = ["--before", str(before), "--after", str(after), "--from", "0.4"]
    result = CliRunner().invoke(cli, ["verify", "--run", "python train.py", "--device", "cpu", *sides])
    assert result.exit_code == 0, result.output


@pytest.mark.skipif(not shutil.which("nvcc"), reason="needs nvcc")
def test_the_kernel_compiles(tmp_path):
    from torch.utils.cpp_extension import COMMON_NVCC_FLAGS, include_paths

    folder = migrated("kernel", tmp_path / "kernel")
    # A CPU wheel has the CUDA headers, but for the one that CMake writes.
    flags = [*COMMON_NVCC_FLAGS, "-std=c++20", "-DC10_CUDA_NO_CMAKE_CONFIGURE_FILE"]
    run("nvcc", *flags, *(f"-I{path}" for path in include_paths()), "--ptx", "histogram.cu", cwd=folder)
    assert ".entry" in (folder / "histogram.ptx").read_text()
