import os

import pytest

from migrate.errors import UserError
from migrate.harness.confinement import confine
from migrate.harness.limits import UNCONFINED
from migrate.harness.workspace import workspace


@pytest.fixture(scope="session", autouse=True)
def _runs_start_on_any_machine():
    """The tests' programs write only to temporary folders."""
    with workspace() as place:
        try:
            confine(place, place.folder / "layer", place.folder)
        except UserError:
            os.environ[UNCONFINED] = "1"
