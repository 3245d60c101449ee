"""95% intervals that resample whole recordings.

The calls of one recording share a speaker, a receiver and the day's traffic, so resampling rows would give
intervals that are too narrow.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from v2tatc_data.errors import UsageError

DRAWS = 1000  # the usual number for a 95% percentile interval
_BLOCK = 1 << 16  # recordings drawn in one call: few calls where there are few, and little memory where there are many

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Estimate:
    """A figure and its 95% interval. One recording gives no interval, and nothing to count gives no figure."""

    value: float | None
    low: float | None = None
    high: float | None = None

    def __format__(self, spec: str) -> str:
        if self.value is None:
            return "n/a"
        return f"{self.value:{spec}}" + ("" if self.low is None else f" ({self.low:{spec}} to {self.high:{spec}})")


def resample_sums(values: ArrayLike, recordings: ArrayLike | None) -> Floats:
    """Sums over the first axis: row 0 of the data as it is, the others of recordings drawn with replacement.

    Without `recordings`, each row is its own. The draws are seeded.
    """
    rows = np.asarray(values, dtype=np.float64)
    labels = np.arange(len(rows)) if recordings is None else np.asarray(recordings)
    if labels.shape != rows.shape[:1]:
        raise UsageError(f"There are {len(rows)} rows but {labels.size} recordings. Give one for each row.")
    names, index = np.unique(labels, return_inverse=True)
    count = len(names)
    sums = np.zeros((count, int(np.prod(rows.shape[1:]))))
    np.add.at(sums, index, rows.reshape(len(rows), sums.shape[1]))
    totals = np.vstack([sums.sum(axis=0), *(weights @ sums for weights in _draws(count))])
    return np.reshape(totals, (len(totals), *rows.shape[1:]))


def _draws(count: int) -> Iterator[Floats]:
    """In blocks of (draws, recordings): how often each recording is drawn."""
    random, step = np.random.default_rng(0), max(1, _BLOCK // max(count, 1))
    for done in range(0, DRAWS * (count > 1), step):
        draws = min(step, DRAWS - done)
        drawn = random.integers(count, size=(draws, count)) + count * np.arange(draws)[:, None]
        yield np.bincount(drawn.ravel(), minlength=drawn.size).reshape(drawn.shape).astype(np.float64)


def estimate_ratio(numerators: Floats, denominators: Floats, power: float = 1) -> Estimate:
    """The ratio of two columns of `resample_sums`."""
    if denominators[0] == 0:
        return Estimate(None)
    usable = denominators != 0
    ratios = (numerators[usable] / denominators[usable]) ** power
    return Estimate(float(ratios[0]), *(np.percentile(ratios[1:], [2.5, 97.5]).tolist() if len(ratios) > 1 else ()))


def ratio_of_sums(numerators: ArrayLike, denominators: ArrayLike, recordings: ArrayLike | None = None) -> Estimate:
    """For example errors over words, with one of each for every row."""
    sums = resample_sums(np.stack(np.broadcast_arrays(numerators, denominators), axis=1), recordings)
    return estimate_ratio(sums[:, 0], sums[:, 1])
