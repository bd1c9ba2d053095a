"""Thousands of snippets recorded on the old releases: no edit makes a right result wrong, and no change is silent."""

import re
from collections import defaultdict

import pytest

from tests.codemods.recordings import ROWS, agree, evaluate
from tests.support import PRELUDE, WITH_TIDYING, migrated


@pytest.mark.parametrize("era", ["0.3", "0.4"])
@pytest.mark.parametrize("area", sorted({row["area"] for row in ROWS}))
def test_edits_keep_what_was_right(area, era):
    broken = []
    for row in ROWS:
        if row["area"] == area and "error" not in row[era] and agree(row[era], row["2.13"]):
            text = migrated(row["code"], era, WITH_TIDYING).text
            is_edited = migrated(row["code"], era).text != PRELUDE + row["code"] + "\n"
            was_right = is_edited or agree(row[era], evaluate(PRELUDE + row["code"]))  # on the torch of this test
            if was_right and not agree(row[era], evaluate(text)):
                broken.append(text.removeprefix(PRELUDE))
    assert not broken


# The text of a tensor or a layer, and strides, are all that may differ with nothing said.
KNOWN_MISSES = re.compile(r"\.stride\(\)$|r = (str\(|repr\(|'\{\}'\.format\(|' '\.join\(str\()")
# A note answers only the snippets that show what it is about.
NOTED = {
    "gradient-at-tie": "torch.max(x, |torch.min(x, |l1_loss",
    "cosine-eps": "cosine_similarity",
    "bce-range": "binary_cross_entropy(Variable(torch.Tensor([0, 1]|[1e-20]|Tensor([-1])|[[50, -50]]",
    "ignored-targets": "ignore_index=0|torch.zeros(3))",
    "instance-norm-stats": "running_mean|state_dict",
    "initial-weights": ".weight.data",
}
# Raise the first and lower the second as the rules improve.
LEAST_RIGHT = {"0.3": 463, "0.4": 305}
MOST_MISSED = {"0.3": 17, "0.4": 8}


def outcome(row, era):
    result = migrated(row["code"], era, WITH_TIDYING)
    if agree(row[era], evaluate(result.text)):
        return "right"
    if result.rules("review"):
        return "review"
    if result.undecided:
        return "undecided"
    if any(sign in row["code"] for rule in result.rules("note") & NOTED.keys() for sign in NOTED[rule].split("|")):
        return "note"
    return "known miss" if KNOWN_MISSES.search(row["code"]) else "silent"


@pytest.mark.parametrize("era", ["0.3", "0.4"])
def test_what_changed_is_mended_or_told(era):
    snippets = defaultdict(list)
    for row in ROWS:
        if "error" not in row[era] and not agree(row[era], row["2.13"]):
            snippets[outcome(row, era)].append(row["code"])
    print(era, {name: len(found) for name, found in sorted(snippets.items())})
    assert not snippets["silent"]
    assert len(snippets["right"]) >= LEAST_RIGHT[era]
    assert len(snippets["known miss"]) <= MOST_MISSED[era]
