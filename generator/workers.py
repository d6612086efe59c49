"""Running a function over a stream of tasks on all cores, in bounded memory."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import Any, TypeVar

from .errors import MirrorError

Task = TypeVar("Task")
Result = TypeVar("Result")

_function: Callable[[Any], Any]


def core_count() -> int:
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def batched(items: Iterable[Task], size: int) -> Iterator[list[Task]]:
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def in_parallel(
    function: Callable[[Task], Result],
    tasks: Iterable[Task],
    jobs: int,
    *,
    batch_size: int = 64,
    apart: bool = False,
    start: str = "fork",
) -> Iterator[Result]:
    """Like `map`, in no set order.

    Work that fits in one batch runs here, unless it must be `apart`: a worker dies with us,
    and takes with it any program that it started.
    """
    batches = batched(tasks, batch_size)
    first = list(islice(batches, 2))
    jobs = jobs if len(first) > 1 else 1
    if jobs == 1 and not apart:
        return map(function, chain.from_iterable(chain(first, batches)))
    return _in_processes(function, chain(first, batches), jobs, start)


def _in_processes(
    function: Callable[[Task], Result],
    batches: Iterator[list[Task]],
    jobs: int,
    start: str,
) -> Iterator[Result]:
    from concurrent.futures import FIRST_COMPLETED, Future, wait
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor

    # Forked workers inherit compiled templates, and a caller's script needs no __main__ guard.
    context = multiprocessing.get_context(start)
    pool = ProcessPoolExecutor(jobs, context, _adopt, (function,))
    others = set(multiprocessing.active_children())
    pending: set[Future[list[Result]]] = set()
    try:
        while True:
            pending |= {pool.submit(_run, b) for b in islice(batches, 3 * jobs - len(pending))}
            if not pending:
                return
            done, pending = wait(pending, return_when=FIRST_COMPLETED)
            for future in done:
                yield from future.result()
    except BrokenProcessPool:
        raise MirrorError("A worker process died, perhaps for lack of memory. Try again.") from None
    except BaseException:
        for worker in set(multiprocessing.active_children()) - others:
            worker.terminate()
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _adopt(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    # A group of its own keeps Ctrl-C away, and lets the worker take its children with it.
    os.setpgid(0, 0)
    signal.signal(signal.SIGTERM, _die)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        _die()


def _die(*_: object) -> None:
    os.killpg(0, signal.SIGKILL)


def _run(batch: list[Any]) -> list[Any]:
    return [_function(task) for task in batch]
