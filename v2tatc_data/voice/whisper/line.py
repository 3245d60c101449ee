"""All that the decoder has read against one window: a tree of texts that share their starts."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from v2tatc_data.voice.whisper.alignment import Glance
from v2tatc_data.voice.whisper.features import Floats
from v2tatc_data.voice.whisper.view import Memory, View

_SPARE_PLACES = 64


class Line:
    """Each token has a place, and sees only the `prompt` and the places of its own text."""

    def __init__(self, view: View, prompt: "Line | None" = None) -> None:
        self.view, self.prompt = view, prompt
        self.start: int = prompt.length if prompt else 0
        self.focus: dict[int, Glance] = {}
        self._text: dict[int, Floats] = {}
        self._before: NDArray[np.bool_] = np.zeros((0, 0), bool)
        self.length: int = 0

    def add(self, parents: Sequence[int]) -> NDArray[np.bool_]:
        """Make places, and give for each the places of its text so far."""
        first = self.length
        if first + len(parents) > len(self._before):
            self._keep(np.arange(first), len(parents))
        for place, parent in enumerate(parents, first):
            if parent >= 0:
                self._before[place] = self._before[parent]
            self._before[place, place] = True
        self.length += len(parents)
        return self._before[first : self.length, : self.length]

    def remember(self, layer: int, keys_values: Memory) -> Memory:
        """Store a layer's keys and values for the newest places, and give those of all."""
        _, heads, new, depth = keys_values.shape
        if layer not in self._text:
            self._text[layer] = np.empty((2, heads, len(self._before), depth), np.float32)
        self._text[layer][:, :, self.length - new : self.length] = keys_values
        return self.memory(layer)

    def memory(self, layer: int) -> Memory:
        return self._text[layer][:, :, : self.length]

    def note_focus(self, weights: Floats) -> None:
        """`weights` is alignment heads by the newest places by the frames in view."""
        for place, own in enumerate(weights.transpose(1, 0, 2), self.length - weights.shape[1]):
            self.focus[place] = Glance(self.view.span.start, own)

    def depth(self, place: int) -> int:
        """How many tokens the text that ends at `place` holds."""
        return int(np.count_nonzero(self._before[place]))

    def settle(self, place: int) -> None:
        """Forget every text but the one that ends at `place`, which becomes the last place."""
        self._keep(np.flatnonzero(self._before[place]))
        self.focus = {}

    def _keep(self, places: NDArray[np.intp], more: int = 0) -> None:
        room = more + _SPARE_PLACES
        self.length, self._before = len(places), np.pad(self._before[np.ix_(places, places)], (0, room))
        wanted = np.pad(places, (0, room))
        self._text = {layer: stored.take(wanted, axis=2) for layer, stored in self._text.items()}
