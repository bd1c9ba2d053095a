"""Fit text to a terminal."""

import unicodedata


def cut(text: str, columns: int) -> str:
    """At most `columns` wide on a terminal, with dots where something is left out."""
    used, kept = 0, 0
    for character in text:
        used += 1 + (unicodedata.east_asian_width(character) in "WF")
        if used > columns:
            return text[:kept] + "." * min(3, columns)
        kept += used <= columns - 3
    return text
