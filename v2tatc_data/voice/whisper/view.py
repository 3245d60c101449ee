"""What the decoder hears of a window: the frames around one clip as they are, and the rest merged into groups."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from v2tatc_data.voice.whisper import padding
from v2tatc_data.voice.whisper.features import Floats

Memory = Floats
"""What one layer can attend to: keys and values, by heads, by places, by depth."""


class Merged(NamedTuple):
    """Each frame's group, and each layer's memory of the groups."""

    groups: NDArray[np.intp]
    memory: list[Memory]


class View:
    """`memory` holds the groups and then the frames of `span`. `bias` gives a group the weight of its unseen frames."""

    def __init__(self, frames: Floats, listen: Callable[[Floats], list[Memory]], silence: Merged, whole: bool) -> None:
        self._frames, self._listen = frames, listen
        left, self._silence = padding.left_after(silence.groups, len(frames))
        self._groups = None if whole else padding.group(frames)
        self.span, self.memory, self.bias = range(0), [layer[:, :, left] for layer in silence.memory], self._silence
        if self._groups is not None:
            self.memory = _joined(self.memory, listen(padding.means(frames, self._groups)))
        self.merged = self.memory[0].shape[2]

    def look_at(self, first: int, end: int) -> None:
        """The view only moves forward, so no frame is projected twice."""
        count = len(self._frames)
        span = range(count) if self._groups is None else range(max(first, 0), min(end, count))
        if span == self.span:
            return
        groups = [layer[:, :, : self.merged] for layer in self.memory]
        kept = [layer[:, :, self.merged + span.start - self.span.start :] for layer in self.memory]
        fresh = self._frames[max(span.start, self.span.stop) : span.stop]
        self.span, self.memory = span, _joined(groups, kept, *([self._listen(fresh)] if len(fresh) else []))
        unseen = [] if self._groups is None else [padding.log_weights(np.delete(self._groups, span))]
        self.bias = np.concatenate([self._silence, *unseen, np.zeros(len(span))], dtype=np.float32)


def _joined(*parts: list[Memory]) -> list[Memory]:
    return [np.concatenate(layer, axis=2) for layer in zip(*parts, strict=True)]
