"""Where a channel is loud, and where its squelch closes. Positions are in frames of 10 ms."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from v2tatc_data.voice.records import SAMPLE_RATE, Samples

FRAMES_PER_S = 100
FRAME = SAMPLE_RATE // FRAMES_PER_S
SILENCE_DB = -75.0  # an open carrier on real feeds lies near -45 dB; a closed squelch is digital silence

Levels = NDArray[np.float32]
Run = tuple[int, int]

_OVER_FLOOR_DB = 14.0
_HISS_CONTRAST_DB = 40.0  # with less between floor and peak, a gate would chop words and miss faint pilots
_JOIN_FRAMES = 25
# Two speakers can follow each other within 30 ms. The level then falls far below both carriers, as no pause does.
_CLOSURE_DB = 18.0
_CARRIER_FRAMES = 80
_EDGE_FRAMES = 10


def levels_db(samples: Samples) -> Levels:
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    power = np.einsum("ij,ij->i", frames, frames) / FRAME - (np.einsum("ij->i", frames) / FRAME) ** 2
    return np.asarray(10 * np.log10(np.maximum(power, 1e-12)), np.float32)


def under_hiss(levels: Levels) -> bool:
    floor, peak = np.percentile(levels, [1, 99.9])
    return bool(floor > SILENCE_DB and peak - floor < _HISS_CONTRAST_DB)


def gate(levels: Levels) -> list[Run]:
    """The runs of frames in which someone holds the channel."""
    threshold = max(float(np.percentile(levels, 1)) + _OVER_FLOOR_DB, SILENCE_DB)
    stretches = runs_of(levels > threshold, _JOIN_FRAMES)
    return [part for stretch in stretches for part in _between_closures(levels, stretch, threshold)]


def runs_of(active: NDArray[np.bool_], join: int) -> list[Run]:
    """Runs of true values, with gaps shorter than `join` closed."""
    edges = np.flatnonzero(np.diff(active, prepend=False, append=False))
    if not len(edges):
        return []
    starts, ends = edges[::2], edges[1::2]
    apart = starts[1:] - ends[:-1] >= join
    return list(zip(starts[np.r_[True, apart]].tolist(), ends[np.r_[apart, True]].tolist(), strict=True))


def _between_closures(levels: Levels, stretch: Run, threshold: float) -> Iterator[Run]:
    start, end = stretch
    margin = _CARRIER_FRAMES + _EDGE_FRAMES
    if end - start <= 2 * margin:
        yield stretch
        return
    inside = levels[start:end]
    deep = inside < max(float(np.percentile(inside, 12)) - _CLOSURE_DB, threshold)
    bounds = [start]
    for low, high in runs_of(deep, _EDGE_FRAMES):
        if low >= margin and high <= len(inside) - margin:
            carrier = min(
                inside[low - margin : low - _EDGE_FRAMES].min(), inside[high + _EDGE_FRAMES :][:_CARRIER_FRAMES].min()
            )
            if inside[low:high].min() < carrier - _CLOSURE_DB:
                bounds += [start + low, start + high]
    yield from list(pairwise([*bounds, end]))[::2]
