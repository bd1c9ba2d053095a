"""Thousands of snippets recorded on the old releases: an edit never makes a right result wrong."""

import pytest

from tests.codemods.recordings import ROWS, agree, evaluate
from tests.support import PRELUDE, migrated


@pytest.mark.parametrize("era", ["0.3", "0.4"])
@pytest.mark.parametrize("area", sorted({row["area"] for row in ROWS}))
def test_edits_keep_what_was_right(area, era):
    broken = []
    for row in ROWS:
        if row["area"] == area and "error" not in row[era] and agree(row[era], row["2.13"]):
            text = migrated(row["code"], era).text
            if text != PRELUDE + row["code"] + "\n" and not agree(row[era], evaluate(text)):
                broken.append(text.removeprefix(PRELUDE))
    assert not broken
