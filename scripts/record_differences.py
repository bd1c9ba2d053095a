"""Record what the registry's examples give on the old libraries.

Usage: python -m scripts.record_differences OLD_PYTHON ERA [MODULE ...]

OLD_PYTHON has the libraries of the time of PyTorch ERA (0.3 or 0.4). A MODULE is one of `migrate/differences/libraries`.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path
from textwrap import dedent

from migrate.differences import Library, libraries_by_module

RECORDINGS = Path(__file__).resolve().parents[1] / "fixtures/differences"
# It runs on Python 3.6, under `torch-migrate run` and on plain torch.
DRIVER = """
import json, os, runpy, tempfile
results, home = {}, os.getcwd()
for key, name in json.load(open("examples.json")).items():
    os.chdir(tempfile.mkdtemp(dir=home))
    try:
        results[key] = {"value": json.loads(json.dumps(runpy.run_path(os.path.join(home, name))["r"]))}
    except Exception as error:
        results[key] = {"error": repr(error)}
json.dump(results, open(os.path.join(home, "results.json"), "w"))
"""


def program(example: str) -> str:
    return dedent(example).strip() + "\n"


def run_programs(programs: dict[str, str], interpreter: list[str], folder: Path) -> dict[str, dict[str, object]]:
    """All in one process. They are saved in order, as `example_0.py` and so on."""
    names = {key: f"example_{number}.py" for number, key in enumerate(programs)}
    for key, name in names.items():
        (folder / name).write_text(programs[key], encoding="utf-8")
    (folder / "examples.json").write_text(json.dumps(names))
    (folder / "driver.py").write_text(DRIVER)
    subprocess.run([*interpreter, "driver.py"], cwd=folder, check=True)
    results: dict[str, dict[str, object]] = json.loads((folder / "results.json").read_text())
    return results


def record(python: str, era: str, module: str, library: Library) -> None:
    """An example is recorded for the first era of its entry."""
    path = RECORDINGS / f"{module}.json"
    recorded = json.loads(path.read_text()) if path.exists() else {}
    wanted = (entry for entry in library.entries if entry.eras[0] == era and entry.is_recorded)
    programs = {entry.key: program(entry.example) for entry in wanted}
    with tempfile.TemporaryDirectory() as folder:
        for key, result in run_programs(programs, [python], Path(folder)).items():
            if "error" in result:
                print(f"{key}: {result['error']}", file=sys.stderr)
            else:
                recorded[key] = result["value"]
    keys = [entry.key for entry in library.entries if entry.key in recorded]
    path.write_text("{\n" + ",\n".join(f" {json.dumps(key)}: {json.dumps(recorded[key])}" for key in keys) + "\n}\n")


if __name__ == "__main__":
    old_python, old_era, *chosen = sys.argv[1:] if len(sys.argv) > 2 else sys.exit(__doc__)
    for name in chosen or libraries_by_module():
        record(old_python, old_era, name, libraries_by_module()[name])
