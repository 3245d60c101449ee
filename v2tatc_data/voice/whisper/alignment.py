"""When each token was spoken, from where the decoder listened."""

from typing import NamedTuple

import numpy as np

from v2tatc_data.voice.whisper.features import Floats


class Glance(NamedTuple):
    """Where the decoder listened as it chose a token. `weights` is heads by the frames from `first` on."""

    first: int
    weights: Floats

    def is_before(self, frame: int) -> bool:
        """For the most part."""
        return bool(2 * self.weights[:, : max(frame - self.first, 0)].sum() > self.weights.sum())

    def within(self, low: int, high: int) -> Floats:
        return self.weights[:, max(low - self.first, 0) : high - self.first]


def token_edges(focus: Floats) -> list[int]:
    """The frame at which each token begins. `focus` is attention: heads by tokens by frames.

    Frames are dealt to the tokens in order, so that the tokens get as much of their own attention as they can.
    """
    focus = focus / focus.sum(axis=2, keepdims=True)
    pull = ((focus - focus.mean(axis=1, keepdims=True)) / (focus.std(axis=1, keepdims=True) + 1e-9)).mean(axis=0)
    totals = np.pad(pull.cumsum(axis=1), ((0, 0), (1, 0)))
    best, gains = totals[0], []
    for total in totals[1:]:
        gains.append(best - total)
        best = total + np.maximum.accumulate(gains[-1])
    edges = [pull.shape[1]]
    for gain in reversed(gains):
        edges.append(int(gain[: edges[-1] + 1].argmax()))
    return [0, *reversed(edges[1:])]
