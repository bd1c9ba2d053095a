from tests.python2.project import project  # noqa: F401
