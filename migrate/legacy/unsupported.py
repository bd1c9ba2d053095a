"""Stop at a feature that cannot be reproduced, rather than go on with other numbers."""

import sys
from typing import NoReturn

from . import project


class Unsupported(Exception):
    """Ends the program with exit status 2 and no traceback."""


def stop(feature: str) -> NoReturn:
    """The line is printed at once, so that a program's own `except` cannot hide it."""
    frame = project.nearest_frame()
    place = ""
    if frame is not None:
        filename = frame.f_code.co_filename
        place = f"{project.relative_path(filename) or filename}:{frame.f_lineno}: "
    message = f"{place}{feature} cannot be reproduced on today's torch"
    print(f"torch-migrate: {message}", file=sys.stderr)
    raise Unsupported(message)
