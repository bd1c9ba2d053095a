"""docs/torch-catalogue.md accounts for every row of both catalogues, and tells the truth about the rules."""

import csv
import json
import re

import pytest

from tests.support import FIXTURES, REPOSITORY, RULES, Migrated

BEHAVIOUR, NAMES = (REPOSITORY / "docs/torch-catalogue.md").read_text().split("## Names and signatures")
TABLE = {
    row[0]: row[1:] for row in re.findall(r"^\| (.+?) \| `([\w-]+)` \| (.+?) \| ?(.*?) ?\|$", BEHAVIOUR, re.MULTILINE)
}
GROUPS = {title.strip("`"): re.findall(r"`([^`]+)`", text) for title, text in re.findall(r"### (.+)\n([^#]+)", NAMES)}
DIFFERENCES = [json.loads(line) for line in (FIXTURES / "catalogue/differences.jsonl").read_text().splitlines()]
API = list(
    csv.DictReader((FIXTURES / "catalogue/api.tsv").read_text().splitlines(), delimiter="\t", quoting=csv.QUOTE_NONE)
)
STATUSES = {"fixed": "fixed", "reported": "review", "noted": "note"}
WITHOUT_A_RULE = {"Needs no change", "Internal", "Renamed keyword, not followed"}


@pytest.mark.parametrize("row", DIFFERENCES, ids=lambda row: row["kind"])
def test_difference(row):
    rule, outcome, remark = TABLE[row["kind"]]
    if outcome in STATUSES:
        code = (FIXTURES / "catalogue/prelude.py").read_text() + row["example"]
        assert rule in Migrated({"main.py": code}, row["release"]).rules(STATUSES[outcome])
    else:
        assert remark and RULES[rule].needs_run == (outcome == "with a run")


def test_every_name_is_listed_under_a_rule_or_a_reason():
    assert GROUPS.keys() <= RULES.keys() | WITHOUT_A_RULE
    assert {row["name"] for row in API} <= {name for names in GROUPS.values() for name in names}


def test_a_missing_function_or_module_is_found_by_its_rule():
    for row in API:
        name = row["name"]
        rule = next(title for title, names in GROUPS.items() if name in names)
        is_plain = re.fullmatch(r"import \S+|torch(\.[a-z_]+)*\.\w+", name)
        if row["change"] == "missing" and is_plain and rule in RULES:
            use = name if name.startswith("import") else f"{name}(x, y)"
            result = Migrated({"main.py": f"import torch\n{use}\n"}, row["eras"][:3])
            assert rule in {finding.rule for finding in result.findings}, name
