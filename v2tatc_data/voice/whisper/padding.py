"""Stands in for the silence that fills a 30 s window.

Whisper loops or drops words without it, and computing it costs eight times what an average call does. But its states
hardly depend on what was said before it. So they are computed once for each model and merged into a few groups, and a
group is attended to with the weight of the frames that it stands for.
"""

import numpy as np
from numpy.typing import NDArray

from v2tatc_data.voice.records import SAMPLE_RATE, Samples
from v2tatc_data.voice.whisper.features import FRAMES_PER_S, Floats

GROUPS = 64
_BABBLE_S = 2
_FIRST_SILENT_FRAME = _BABBLE_S * FRAMES_PER_S + 5
_ROUNDS = 5


def babble() -> Samples:
    """Vowels over hiss. Silence after a voice is encoded unlike silence alone."""
    random = np.random.default_rng(0)
    time_s = np.arange(_BABBLE_S * SAMPLE_RATE) / SAMPLE_RATE
    knots_s = np.linspace(0, _BABBLE_S, 8 * _BABBLE_S)

    def wander(low: float, high: float) -> NDArray[np.float64]:
        return np.interp(time_s, knots_s, random.uniform(low, high, len(knots_s)))

    harmonics_hz = np.arange(2, 28)[:, None] * wander(105, 135)
    formants_hz = wander(300, 800), wander(900, 2200), wander(2400, 2900)
    gains = sum(1 / (1 + ((harmonics_hz - formant) / 90) ** 2) / rank for rank, formant in enumerate(formants_hz, 1))
    voice = (gains * np.sin(2 * np.pi * harmonics_hz.cumsum(axis=1) / SAMPLE_RATE)).sum(axis=0) * wander(0, 1) ** 2
    return np.asarray(0.2 * voice + random.normal(0, 0.002, len(voice)), np.float32)


def group_silence(states: Floats) -> NDArray[np.intp]:
    """For each frame of the babble's window its group, or `GROUPS` while the babble lasts."""
    return np.pad(group(states[_FIRST_SILENT_FRAME:]), (_FIRST_SILENT_FRAME, 0), constant_values=GROUPS)


def group(states: Floats) -> NDArray[np.intp]:
    """K-means from the frames furthest apart: a few odd frames draw much of the attention, and must stay apart."""
    squares = (states**2).sum(axis=1)
    seeds, distance = [0], np.full(len(states), np.inf)
    while len(seeds) < GROUPS:
        distance = np.minimum(distance, squares + squares[seeds[-1]] - 2 * (states @ states[seeds[-1]]))
        seeds.append(int(distance.argmax()))
    centres = states[seeds]
    for _ in range(_ROUNDS):
        groups: NDArray[np.intp] = ((centres**2).sum(axis=1) - 2 * states @ centres.T).argmin(axis=1)
        centres = means(states, groups)
    return groups


def means(states: Floats, groups: NDArray[np.intp]) -> Floats:
    """The mean state of each group."""
    members = (groups == np.arange(GROUPS)[:, None]).astype(np.float32)
    return np.tensordot(members / np.maximum(members.sum(axis=1, keepdims=True), 1), states, 1)


def left_after(groups: NDArray[np.intp], frames: int) -> tuple[NDArray[np.intp], Floats]:
    """The groups of silence that remain when sound takes up a window's first `frames`, and their log weights."""
    weights = log_weights(groups[frames:])
    left = np.flatnonzero(weights >= 0)
    return left, weights[left]


def log_weights(groups: NDArray[np.intp]) -> Floats:
    """What to add to each group's attention score, so that it counts as these frames do."""
    counts = np.bincount(groups, minlength=GROUPS + 1)[:GROUPS]
    return np.log(np.maximum(counts, 1e-20)).astype(np.float32)
