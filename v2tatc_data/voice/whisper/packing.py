"""Lays consecutive clips end to end, so that Whisper hears each call among its neighbours."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from v2tatc_data.voice.records import Samples
from v2tatc_data.voice.whisper.cleaning import loop_end
from v2tatc_data.voice.whisper.features import FRAME_SAMPLES, frames_in
from v2tatc_data.voice.whisper.records import NOTHING, Reading

FULL_FRAMES = 1450  # Whisper takes a sentence in a window's last second to be cut off, and leaves it out
_OVERRUN = 8  # frames by which a token's end may be placed late


@dataclass(frozen=True)
class Window:
    clips: tuple[Samples, ...]

    @property
    def edges(self) -> list[int]:
        """Clip i lies between frames `edges[i]` and `edges[i + 1]`."""
        return list(accumulate(map(frames_in, self.clips), initial=0))

    @property
    def samples(self) -> Samples:
        return np.concatenate([np.pad(clip, (0, -len(clip) % FRAME_SAMPLES)) for clip in self.clips])


def pack(clips: Sequence[Samples], most_frames: int = FULL_FRAMES) -> list[Window]:
    """In order, and no clip is cut. A clip that is too long to share a window has its own."""
    groups: list[list[Samples]] = []
    for clip in clips:
        if not groups or sum(map(frames_in, [*groups[-1], clip])) > most_frames:
            groups.append([])
        groups[-1].append(clip)
    return [Window(tuple(group)) for group in groups]


def unpack(window: Window, reading: Reading, word_edges: Callable[[Sequence[int]], list[int]]) -> list[Reading]:
    """Each word goes to the clip in which its first token ends: the pause before a word is counted as part of it.

    A text that loops carries one call's words over the next ones, so none of it is dealt out.
    """
    if len(window.clips) > 1 and loop_end(reading.tokens):
        return [NOTHING] * len(window.clips)
    tokens, edges = reading.tokens, np.array(reading.edges)
    words = np.array(word_edges(tokens))
    places = np.maximum(edges[words[:-1]], edges[words[:-1] + 1] - _OVERRUN)
    cuts = [0, *words[np.searchsorted(places, window.edges[1:-1])].tolist(), len(tokens)]
    return [
        Reading(
            tokens[first:last],
            (edges[first : last + 1].clip(low, high) - low).tolist() if last > first else [0],
            reading.log_probabilities[first:last],
        )
        for (first, last), (low, high) in zip(pairwise(cuts), pairwise(window.edges), strict=True)
    ]
