from textwrap import dedent

import pytest
from click.testing import CliRunner

from migrate.cli import cli


@pytest.fixture
def project(tmp_path, monkeypatch):
    """Write files into the current folder, a new one."""
    folder = tmp_path / "project"
    folder.mkdir()
    monkeypatch.chdir(folder)

    def write(files):
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(
                content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode()
            )
        return folder

    return write


@pytest.fixture
def command():
    return lambda *arguments: CliRunner().invoke(cli, [str(argument) for argument in arguments], catch_exceptions=False)
