import pytest

from migrate.errors import UserError
from migrate.harness.commands import parse


@pytest.mark.parametrize(
    ("text", "options", "arguments"),
    [
        ("python train.py --name 'a b'", (), ("train.py", "--name", "a b")),
        ("/usr/bin/python3.6 -u -W ignore train.py", ("-u", "-W", "ignore"), ("train.py",)),
        ("python -m pkg.train -u", (), ("-m", "pkg.train", "-u")),
        ("python -mpkg", (), ("-m", "pkg")),
        ("pytest -q tests", (), ("-m", "pytest", "-q", "tests")),
    ],
)
def test_accepted_forms(text, options, arguments):
    command = parse(text)
    assert (command.options, command.arguments) == (options, arguments)


def test_leading_variables():
    assert parse("SEED=1 python a.py").variables == (("SEED", "1"),)


@pytest.mark.parametrize(
    "text",
    ["", "bash train.sh", "python", "python -m", "python -c 1", "python -I a.py", "python a.py | tee x", "python 'a"],
)
def test_anything_else_is_refused(text):
    with pytest.raises(UserError):
        parse(text)


def test_a_tilde_is_expanded_where_a_shell_would(monkeypatch):
    monkeypatch.setenv("HOME", "/home/a b")
    command = parse("""DATA=~/x python ~/a.py ~ ~/'c d' '~/e' "f ~/g" \\~ --h=~/i j~""")
    assert command.variables == (("DATA", "/home/a b/x"),)
    assert command.arguments == ("/home/a b/a.py", "/home/a b", "/home/a b/c d", "~/e", "f ~/g", "~", "--h=~/i", "j~")
