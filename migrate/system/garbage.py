"""Trees and facts are millions of small objects that all live until a pass ends, so garbage is looked for only then."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

WORTH_COLLECTING = 1_500_000  # new objects, which take about 200 MB


@contextmanager
def collected_on_request() -> Iterator[None]:
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            collect_if_much()
            # This makes all objects old at once. Left young, each would be looked at as soon as the collector is on.
            gc.freeze()
            gc.unfreeze()
            gc.enable()


def collect_if_much() -> None:
    if gc.get_count()[0] > WORTH_COLLECTING:
        gc.collect()
