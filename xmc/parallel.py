"""The one way that work is spread: over this machine's cores, or over a Dask cluster."""

import gc
import os
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import batched, chain
from typing import Any, Protocol

from xmc.errors import XmcError

POOL_RESTARTS = 2
CLUSTER_PATIENCE_SECONDS = 20
# Bulk work makes millions of lasting objects, and by default Python looks for cycles after each 700.
_OBJECTS_BETWEEN_COLLECTIONS = 200_000
_WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "LOKY_MAX_MEMORY_LEAK_SIZE": "2e9",  # else a worker that loads the OCR models is restarted as leaking
}


MapFunction = Callable[[Callable[[Any], Any], Iterable[Any]], Iterator[Any]]  # `map`, or an executor's


class Executor(Protocol):
    def map[Task, Result](
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        """Results in the tasks' order. A task runs again if its worker dies, so it must be repeatable."""

    def close(self) -> None: ...


@contextmanager
def open_executor(workers: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    """All usable cores by default. Local processes start only when there is more than one task."""
    if workers is not None and workers < 1:
        raise XmcError(f"--workers must be at least 1, not {workers}.")
    executor: Executor = _Cluster(scheduler) if scheduler else _Processes(workers)
    usual = gc.get_threshold()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    try:
        with closing(executor):
            yield executor
    finally:
        gc.set_threshold(*usual)


def map_in_batches[Task, Result](
    run: MapFunction, function: Callable[[Task], Result], tasks: Iterable[Task], size: int
) -> Iterator[Result]:
    """For tasks that are too short to travel one by one."""
    return chain.from_iterable(run(partial(_each, function), batched(tasks, size, strict=False)))


def _each[Task, Result](function: Callable[[Task], Result], tasks: Iterable[Task]) -> list[Result]:
    return list(map(function, tasks))


class _Processes:
    """Uses loky, whose workers do not import the caller's script, so that needs no `__main__` guard."""

    def __init__(self, workers: int | None) -> None:
        import loky

        self.workers: int = workers or loky.cpu_count()
        self.pool: Any = None
        self.pool_size = 0

    def map[Task, Result](
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        waiting = deque(tasks)
        if (size := min(self.workers, len(waiting))) <= 1:
            yield from map(function, waiting)
            return
        if size > self.pool_size:  # a small job starts few processes, however many cores there are
            self.close()
            self.pool_size = size
        for _ in range(POOL_RESTARTS + 1):
            try:
                yield from _in_order(
                    self._submit, lambda run: run.result(), function, waiting, 4 * self.workers
                )
                return
            except BrokenExecutor:
                self.close()
        raise XmcError(
            "Worker processes keep dying, most likely for lack of memory. Run again with fewer --workers."
        )

    def _submit[Task, Result](self, function: Callable[[Task], Result], task: Task) -> Any:
        import loky

        if self.pool is None:
            self.pool = loky.ProcessPoolExecutor(
                self.pool_size, initializer=_start_worker, initargs=(os.getpid(),), env=_WORKER_ENVIRONMENT
            )
        return self.pool.submit(function, task)

    def close(self) -> None:
        if self.pool is not None:
            self.pool.shutdown(kill_workers=True)
            self.pool = None


def _start_worker(parent: int) -> None:
    """Leaves Ctrl-C to the parent, and ends this worker if the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":
        threading.Thread(target=watch, daemon=True).start()


class _Cluster:
    def __init__(self, address: str) -> None:
        try:
            import distributed
        except ImportError as error:
            raise XmcError("--scheduler needs Dask. Install XMC with its `cluster` extra.") from error
        try:
            self.client = distributed.Client(address, timeout=CLUSTER_PATIENCE_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise XmcError(
                f"No Dask scheduler answers at {address} ({error}). Start one, or leave out --scheduler."
            ) from error

    def map[Task, Result](
        self, function: Callable[[Task], Result], tasks: Iterable[Task]
    ) -> Iterator[Result]:
        from distributed import KilledWorker
        from distributed.client import FutureCancelledError

        ahead = 4 * max(sum(self.client.nthreads().values()), 2)
        try:
            yield from _in_order(self._submit, self._wait, function, deque(tasks), ahead)
        except (KilledWorker, FutureCancelledError) as error:
            raise XmcError(f"The Dask cluster lost a task ({error}). Check it, then run again.") from error

    def _submit[Task, Result](self, function: Callable[[Task], Result], task: Task) -> Any:
        # In a closure, Dask neither searches the task for its own keys nor rebuilds its containers.
        return self.client.submit(lambda: function(task), pure=False)

    def _wait(self, run: Any) -> Any:
        while True:
            try:
                return run.result(CLUSTER_PATIENCE_SECONDS)
            except TimeoutError:
                if run.done():
                    return run.result()
                if not self.client.nthreads():
                    raise XmcError("The Dask cluster has no workers. Start some, then run again.") from None

    def close(self) -> None:
        self.client.close()


def _in_order[Task, Result](
    submit: Callable[[Callable[[Task], Result], Task], Any],
    wait: Callable[[Any], Result],
    function: Callable[[Task], Result],
    waiting: deque[Task],
    ahead: int,
) -> Iterator[Result]:
    """Keeps at most `ahead` tasks in flight. A task leaves `waiting` only once its result is in."""
    running: deque[Any] = deque()
    while waiting:
        while len(running) < min(ahead, len(waiting)):
            running.append(submit(function, waiting[len(running)]))
        result = wait(running.popleft())
        waiting.popleft()
        yield result
