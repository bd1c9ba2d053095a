"""The entry point, under a name that a user's own `migrate.py` or `codemods/` cannot shadow."""

import os
import sys


def main() -> None:
    sys.path.insert(0, os.path.dirname(os.path.abspath(__file__)))
    try:
        import codemods  # noqa: F401
        import migrate  # noqa: F401
    finally:
        del sys.path[0]
    from migrate.cli import cli

    cli(prog_name="torch-migrate")


if __name__ == "__main__":
    main()
