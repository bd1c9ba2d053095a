"""A project on disk, driven through the command line."""

import json
import subprocess
import sys
from textwrap import dedent

import pytest
from click.testing import CliRunner

from migrate.cli import cli
from tests.support import REPOSITORY


class Project:
    def __init__(self, root):
        self.root = root

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
        return self

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def invoke(self, *arguments):
        return CliRunner().invoke(cli, list(arguments), catch_exceptions=False)

    def apply(self, *options, paths=(".",)):
        """Migrate, and check that a second time changes nothing."""
        result = self.invoke("apply", *paths, "--from", "0.3", "--format", "json", *options)
        report = json.loads(result.stdout)
        assert not report["errors"]
        assert "failed here" not in result.stdout
        if "--select" not in options and "--ignore" not in options:
            assert not self.invoke("apply", *paths, "--from", "0.3", "--dry-run").stdout
        return report

    def reviews(self, *options):
        return [finding for finding in self.apply(*options)["findings"] if finding["status"] == "review"]

    def output(self, *arguments):
        done = subprocess.run([sys.executable, "-B", *arguments], capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def tool(self, *arguments):
        return self.output(REPOSITORY / "torch_migrate.py", *arguments)


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Project(tmp_path)
