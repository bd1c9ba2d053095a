"""The fingerprint by which GitHub knows an alert again after its line has moved.

It is the one that GitHub's upload action computes, which warns of any other value.
"""

import re
import struct
from collections import Counter
from collections.abc import Collection

WINDOW = 100  # UTF-16 code units from the start of a line, without blanks
BASE = 37
END_OF_FILE = "\uffff"


def line_hashes(content: bytes, wanted: Collection[int]) -> dict[int, str]:
    text = re.sub("[ \t]", "", re.sub("\r\n?", "\n", content.decode(errors="replace"))) + END_OF_FILE
    starts = [0, *(newline.end() for newline in re.finditer("\n", text))]
    hashes, seen = {}, Counter[bytes]()
    for line, start in enumerate(starts[: max(wanted)], 1):
        window = text[start : start + WINDOW].ljust(WINDOW, "\0").encode("utf-16-le")[: 2 * WINDOW]
        seen[window] += 1
        if line in wanted:
            value = 0
            for unit in struct.unpack(f"<{WINDOW}H", window):
                value = (value * BASE + unit) % 2**64
            hashes[line] = f"{value:x}:{seen[window]}"
    return hashes
