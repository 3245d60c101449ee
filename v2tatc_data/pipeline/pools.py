"""Where units of work run: local processes, one process for each GPU, or a Dask cluster."""

import os
import signal
import threading
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, Future
from contextlib import contextmanager
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from v2tatc_data.cache import cache_root
from v2tatc_data.errors import UsageError, V2tatcError
from v2tatc_data.work import Result, Unit

_WORKER_BYTES = 2 << 30  # one decoded recording, and a model's working memory
_USUAL_MODEL_BYTES = 1 << 30
_AHEAD = 4  # units queued for each worker: enough to ride out a slow one, few enough to keep memory flat
_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "POLARS_MAX_THREADS")


class WorkerError(V2tatcError):
    """Workers keep dying on one unit."""


class Pool:
    """Executors that start on first use, and start again once if a worker dies."""

    def __init__(self, start: Callable[[], list[Executor]], stop: Callable[[Executor], None], size: int) -> None:
        self.size = size
        self._start, self._stop = start, stop
        self._executors: list[Executor] = []

    def map(self, step: Callable[[Unit], Result], units: Sequence[Unit]) -> Iterator[Result]:
        done, died_at = 0, None
        while done < len(units):
            try:
                for result in self._map(step, units[done:]):
                    done += 1
                    yield result
            except BrokenExecutor:
                self.close()
                if died_at == done:
                    raise WorkerError(
                        "a worker died twice on the same work, most likely from lack of memory. "
                        "Try fewer --workers; what was finished is kept."
                    ) from None
                died_at = done

    def _map(self, step: Callable[[Unit], Result], units: Sequence[Unit]) -> Iterator[Result]:
        self._executors = self._executors or self._start()
        submitted = (executor.submit(step, unit) for unit, executor in zip(units, cycle(self._executors)))
        pending: deque[Future[Result]] = deque(islice(submitted, _AHEAD * self.size))
        while pending:
            result = pending.popleft().result()
            pending.extend(islice(submitted, 1))
            yield result

    def close(self) -> None:
        while self._executors:
            self._stop(self._executors.pop())


def usable_cores() -> int:
    import loky

    return int(loky.cpu_count())


def default_workers(model_bytes: int = 0) -> int:
    import psutil

    each = _WORKER_BYTES + max(model_bytes, _USUAL_MODEL_BYTES)
    return max(1, min(usable_cores(), int(psutil.virtual_memory().total // each)))


def local_pool(workers: int) -> Pool:
    return Pool(lambda: [_processes(workers, {})], _kill, workers)


def gpu_pool(cards: int) -> Pool:
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    names = visible.split(",")[:cards] if visible else list(map(str, range(cards)))
    return Pool(lambda: [_processes(1, {"CUDA_VISIBLE_DEVICES": name}) for name in names], _kill, cards)


def _processes(workers: int, environment: dict[str, str]) -> Executor:
    # Unlike the standard pool, loky's needs no `if __name__ == "__main__"` in the caller's script.
    from loky import ProcessPoolExecutor

    # Left alone, loky takes a loaded model for a memory leak and restarts its worker.
    limits = dict.fromkeys(_THREAD_LIMITS, "1") | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
    executor: Executor = ProcessPoolExecutor(
        workers, initializer=_follow_parent, initargs=(os.getpid(),), env=limits | environment
    )
    return executor


def _kill(executor: Any) -> None:
    executor.shutdown(kill_workers=True)


def _follow_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and go when it goes: an orphan would hold its cache locks."""
    import psutil

    def watch() -> None:
        while psutil.pid_exists(parent) and (os.name == "nt" or os.getppid() == parent):
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def dask_pool(address: str, shared: Sequence[Path]) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError:
        raise UsageError("--scheduler needs Dask: install v2tatc-data with its `cluster` extra.") from None
    with Client(address, set_as_default=False) as client:
        client.wait_for_workers(1)
        _check_storage(client, shared)
        # Workers may join later, so queue for more of them than there are now.
        size = max(sum(client.nthreads().values()), 64)
        yield Pool(lambda: [client.get_executor(pure=False)], lambda executor: executor.shutdown(wait=False), size)


def _check_storage(client: Any, shared: Sequence[Path]) -> None:
    mark = cache_root() / f"mark-{uuid.uuid4().hex}"
    mark.parent.mkdir(parents=True, exist_ok=True)
    mark.touch()
    try:
        unseen = client.submit(_unseen, mark, shared, pure=False).result()
    finally:
        mark.unlink()
    if unseen:
        raise UsageError(
            f"the cluster's workers do not share {', '.join(unseen)}. Put the capture, the output and the cache "
            "on storage that all mount at the same path, and give every worker the same V2TATC_CACHE."
        )


def _unseen(mark: Path, shared: Sequence[Path]) -> list[str]:
    missing = [str(path) for path in shared if not path.exists()]
    return missing if cache_root() == mark.parent and mark.exists() else [*missing, str(mark.parent)]
