"""Running a function over a stream of tasks on all cores, in bounded memory.

A worker reads a pickled function and then batches from one pipe, and writes results to another.
The pools of `multiprocessing` would run the caller's script again wherever they cannot fork.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import chain, islice
from queue import SimpleQueue
from typing import IO, Any, NoReturn, TypeVar, cast

from ..errors import MirrorError

Task = TypeVar("Task")
Result = TypeVar("Result")
# The pipe to a worker, and the one from it.
Pipes = tuple[IO[bytes], IO[bytes]]

# Fewer are done before a new Python has imported what it needs. A fork has that already.
BATCHES_WORTH_A_START = 16
_PROGRAM = f"""import sys; sys.path[:] = sys.argv[1:]
from {__name__} import _work; _work(sys.stdin.buffer, sys.stdout.buffer)"""


def core_count() -> int:
    """Return the number of cores that this process may use."""
    affinity = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1


def batched(items: Iterable[Task], size: int) -> Iterator[list[Task]]:
    """Yield the items in lists of `size`. The last list may be shorter."""
    iterator = iter(items)
    while batch := list(islice(iterator, size)):
        yield batch


def in_parallel(
    function: Callable[[Task], Result],
    batches: Iterable[list[Task]],
    jobs: int,
    *,
    ordered: bool = False,
) -> Iterator[list[Result]]:
    """Call `function` on every task in up to `jobs` processes, and yield each batch's results.

    Batches come back as they finish, or with `ordered` in the order given. Only a few are under
    way at a time, so with `ordered` one that is far slower than the rest leaves cores idle.
    """
    fewest = 2 if _can_fork() else BATCHES_WORTH_A_START
    first = list(islice(remaining := iter(batches), max(fewest, jobs)))
    remaining, pending = chain(first, remaining), list[Future[list[Result]]]()
    if jobs < 2 or len(first) < fewest:
        yield from (_run(function, batch) for batch in remaining)
        return
    with pool(function, min(jobs, len(first))) as submit:
        while pending := [*pending, *map(submit, islice(remaining, 3 * jobs - len(pending)))]:
            done = wait(pending[:1] if ordered else pending, return_when=FIRST_COMPLETED).done
            pending = [future for future in pending if future not in done]
            yield from (future.result() for future in done)


@contextmanager
def pool(
    function: Callable[[Task], Result], jobs: int
) -> Iterator[Callable[[list[Task]], Future[list[Result]]]]:
    """Start `jobs` workers, and give the function that submits a batch. One job needs no worker."""
    start, idle = _forked if _can_fork() else _new_python, SimpleQueue[Pipes]()
    with ThreadPoolExecutor(jobs) as threads, ExitStack() as workers:
        for pipes in [workers.enter_context(start()) for _ in range(jobs) if jobs > 1]:
            _send(pipes[0], function)
            idle.put(pipes)
        run = partial(_ask, idle) if jobs > 1 else partial(_run, function)
        yield partial(threads.submit, run)


def _run(function: Callable[[Task], Result], batch: list[Task]) -> list[Result]:
    return [function(task) for task in batch]


def _can_fork() -> bool:
    # A fork would inherit any lock that another thread holds, and macOS has threads of its own.
    return sys.platform != "darwin" and hasattr(os, "fork") and threading.active_count() == 1


@contextmanager
def _new_python() -> Iterator[Pipes]:
    """Start a worker in a new Python, out of Ctrl-C's reach, and kill it afterwards."""
    with subprocess.Popen(
        [sys.executable, f"-Xutf8={sys.flags.utf8_mode}", "-Pc", _PROGRAM, *sys.path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
    ) as worker:
        try:
            yield cast(Pipes, (worker.stdin, worker.stdout))
        finally:
            worker.kill()


@contextmanager
def _forked() -> Iterator[Pipes]:
    """Start a worker as a copy of this process, out of Ctrl-C's reach, and kill it afterwards."""
    if sys.platform == "win32":
        raise NotImplementedError
    (batch_in, batch_out), (result_in, result_out) = os.pipe(), os.pipe()
    with open(batch_out, "wb") as to_worker, open(result_in, "rb") as from_worker:
        with open(batch_in, "rb") as batches, open(result_out, "wb") as results:
            mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
            try:
                if not (worker := os.fork()):
                    to_worker.close()
                    _work(batches, results)
            finally:
                signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        try:
            yield to_worker, from_worker
        finally:
            with suppress(OSError):  # A program that ignores SIGCHLD has no child to wait for.
                os.kill(worker, signal.SIGKILL)
                os.waitpid(worker, 0)


def _ask(idle: SimpleQueue[Pipes], batch: list[Any]) -> list[Any]:
    """Hand a batch to an idle worker, and return its results or raise its error."""
    to_worker, from_worker = pipes = idle.get()
    try:
        _send(to_worker, batch)
        answer: list[Any] | Exception = pickle.load(from_worker)
    except (EOFError, pickle.UnpicklingError):
        raise MirrorError("A worker process died, perhaps for lack of memory. Try again.") from None
    finally:
        idle.put(pipes)
    if isinstance(answer, Exception):
        raise answer
    return answer


def _send(pipe: IO[bytes], value: object) -> None:
    """Write a value to a pipe. If its reader has died, close it and let the next read tell."""
    data = pickle.dumps(value)
    try:
        pipe.write(data)
        pipe.flush()
    except (OSError, ValueError):
        with suppress(OSError):
            pipe.close()


def _work(batches: IO[bytes], results: IO[bytes]) -> NoReturn:
    """Be a worker until the pipe of batches closes, as it does when the parent is killed."""
    received = SimpleQueue[list[Any]]()

    def listen() -> None:
        try:
            while True:
                received.put(pickle.load(batches))
        finally:
            os._exit(1)

    try:
        function = pickle.load(batches)
        threading.Thread(target=listen).start()
        # Parsed JSON has no cycles, so searching it for them every 700 objects is wasted.
        gc.freeze()
        gc.set_threshold(50_000)
        while True:
            try:
                _send(results, _run(function, received.get()))
            except Exception as error:
                error.add_note(traceback.format_exc())
                _send(results, error)
    finally:
        os._exit(1)  # A fork must not return into its parent's code, or close its databases.
