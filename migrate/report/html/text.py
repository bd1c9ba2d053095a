"""Keep users' text as text, with nothing in it hidden."""

import re

from markupsafe import Markup

# Controls, lone surrogates, and the characters that have no width or turn the text around.
_INVISIBLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ufffe\uffff\ud800-\udfff]"
)
_LONGEST = 600  # characters


def visible(value: object) -> str:
    """Everything that the templates print passes through here, and is then escaped."""
    return value if isinstance(value, Markup) else _INVISIBLE.sub(_spelled, str(value))


def _spelled(match: re.Match[str]) -> str:
    code = ord(match[0])
    if 0xDC80 <= code <= 0xDCFF:  # how Python keeps a byte that it could not decode
        code -= 0xDC00
    return f"\\x{code:02x}" if code < 0x100 else f"\\u{code:04x}"


def prose(text: str) -> Markup:
    """Backticks mark code."""
    parts = [visible(part) for part in re.split(r"`([^`]+)`", text)]
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts))


def shortened(text: str) -> str:
    """A line of data can be megabytes long."""
    if len(text) <= _LONGEST:
        return text
    kept = _LONGEST // 3
    return f"{text[:kept]} … {len(text) - 2 * kept:,} characters … {text[-kept:]}"
