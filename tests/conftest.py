import os
import signal

import pytest

from migrate.errors import UserError
from migrate.harness.confinement import confine
from migrate.harness.limits import UNCONFINED
from migrate.harness.workspace import workspace

# A shell's background job ignores Ctrl-C, and so would the programs that the tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session", autouse=True)
def _runs_start_on_any_machine():
    """The tests' programs write only to temporary folders."""
    with workspace() as place:
        try:
            confine(place, place.folder / "layer", place.folder)
        except UserError:
            os.environ[UNCONFINED] = "1"
