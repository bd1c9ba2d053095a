"""Do independent pieces of work on every core."""

import gc
import os
import signal
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from migrate.errors import UserError
from migrate.system import garbage, progress

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_WORKERS = 4  # each holds the trees of the part that it works on

_work: Callable[[int], Any]


def each(
    label: str, work: Callable[[Item], Result], items: Sequence[Item], sizes: Sequence[int], at_once: bool
) -> list[Result]:
    """In the order of `items`. Workers are forked, so `work` and `items` need not be pickled, only the results."""
    # Elsewhere a fork is unsafe or missing, and a fresh interpreter costs more than most parts do.
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" and at_once else 1
    workers = min(cores, len(items), MOST_WORKERS)
    with progress.stage(label, len(items) if len(items) > 1 else None) as advance, garbage.collected_on_request():
        if workers > 1:
            return _in_workers(lambda number: work(items[number]), sizes, workers, advance)
        results = []
        for item in items:
            results.append(work(item))
            advance()
        return results


def _in_workers(
    work: Callable[[int], Result], sizes: Sequence[int], workers: int, advance: Callable[[], None]
) -> list[Result]:
    import multiprocessing
    from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, as_completed

    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start_worker, (work,))
    try:
        largest_first = sorted(range(len(sizes)), key=lambda number: -sizes[number])
        futures = {number: pool.submit(_do, number) for number in largest_first}
        for future in as_completed(futures.values()):
            future.result()
            advance()
        return [futures[number].result() for number in range(len(sizes))]
    except BrokenExecutor:
        raise UserError("a worker was killed, perhaps for lack of memory; nothing was written") from None
    except BaseException:
        for worker in multiprocessing.active_children():  # or the shutdown would wait for their parts
            worker.kill()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _start_worker(work: Callable[[int], Any]) -> None:
    global _work
    _work = work
    gc.freeze()
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _do(number: int) -> Any:
    return _work(number)
