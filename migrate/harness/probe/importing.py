"""A script that tries each import in `asked.json`, and writes a line to `failed` for each that fails."""

import importlib.util
import json


def main() -> None:
    with open("asked.json") as asked, open("failed", "w", buffering=1) as failed:
        for statement in json.load(asked):
            if importlib.util.find_spec(statement.split()[1].partition(".")[0]) is None:
                print(json.dumps([statement, None]), file=failed)
                continue
            try:
                exec(statement, {})
            except (Exception, SystemExit) as error:
                print(json.dumps([statement, f"{type(error).__name__}: {error}"]), file=failed)


if __name__ == "__main__":
    main()
