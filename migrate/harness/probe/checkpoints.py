# mypy: allow-untyped-defs, allow-untyped-calls
"""Tell which call of `torch.save` a file came from, wherever it is copied or moved to afterwards."""

import itertools
import os
import zlib

from .patching import wrap


def fingerprint(path):
    # type: (str) -> str
    checksum = 0
    with open(path, "rb") as file:
        for chunk in iter(lambda: file.read(2**20), b""):
            checksum = zlib.crc32(chunk, checksum)
    return "%d %d" % (os.path.getsize(path), checksum & 0xFFFFFFFF)


def install(journal, torch):
    numbers = itertools.count(1)

    def on_save(original, obj, f, *args, **kwargs):
        result = original(obj, f, *args, **kwargs)
        if journal.is_main and not journal.flags.busy:
            with journal.looking():
                is_open = hasattr(f, "flush")
                path = getattr(f, "name", None) if is_open else f
                if path is not None and not isinstance(path, int) and os.path.isfile(path):
                    if is_open:
                        f.flush()
                    journal.fact("checkpoint", [next(numbers), fingerprint(path)])
        return result

    wrap(torch, "save", on_save)
