"""Runs a build's steps on a pool, and shows how far each has come."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from v2tatc_data.errors import UsageError
from v2tatc_data.pipeline.pools import Pool, dask_pool, default_workers, gpu_pool, local_pool, usable_cores
from v2tatc_data.pipeline.progress import Bars
from v2tatc_data.work import Result, Run, Unit


class Workers:
    """`count` is the number of processes that the user asked for, if any."""

    def __init__(self, pool: Pool, count: int | None, bars: Bars, stack: ExitStack, *, local: bool) -> None:
        self._pool, self._count, self.bars, self._stack, self._local = pool, count, bars, stack, local

    def run(self, label: str, step: Callable[[Unit], Result], units: Sequence[Unit]) -> Iterator[Result]:
        """A `work.Run`. Work that no second process could share stays in this one."""
        here = self._local and min(self._pool.size, len(units)) <= 1
        return self.bars.over(label, map(step, units) if here else self._pool.map(step, units), len(units))

    def for_model(self, units: int, cards: int, model_bytes: int) -> tuple[Run, int]:
        """How to run steps that load the model, and the threads that each may use.

        They always run in other processes, since Ctrl-C cannot interrupt a batch that runs in this one.
        """
        pool, size = self._pool, min(units, self._count or default_workers(model_bytes))
        if self._local and (cards or size < pool.size):
            pool = gpu_pool(cards) if cards else local_pool(size)
            self._stack.callback(pool.close)

        def run(label: str, step: Callable[[Unit], Result], units: Sequence[Unit]) -> Iterator[Result]:
            return self.bars.over(label, pool.map(step, units), len(units))

        return run, max(1, (self._count or usable_cores()) // pool.size) if self._local else 1


@contextmanager
def open_workers(
    count: int | None = None, scheduler: str | None = None, shared: Sequence[Path] = (), *, progress: bool = False
) -> Iterator[Workers]:
    """`shared` are the paths that a cluster's workers must see."""
    if count is not None and count < 1:
        raise UsageError(f"--workers must be at least 1, not {count}.")
    with ExitStack() as stack:
        pool = (
            stack.enter_context(dask_pool(scheduler, shared)) if scheduler else local_pool(count or default_workers())
        )
        stack.callback(pool.close)
        yield Workers(pool, count, stack.enter_context(Bars(progress)), stack, local=not scheduler)
