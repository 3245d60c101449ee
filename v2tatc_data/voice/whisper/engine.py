"""What the CPU and the GPU way of running Whisper both offer."""

from collections.abc import Callable, Sequence
from typing import Protocol

from v2tatc_data.voice.records import Samples
from v2tatc_data.voice.whisper.features import FRAMES_PER_S, frames_in
from v2tatc_data.voice.whisper.packing import Window
from v2tatc_data.voice.whisper.records import Opening, Reading

# Fast controllers reach 10 tokens a second. With the longest prompt, a line must fit the decoder's 448 places.
_TOKENS_PER_S = 14
_SPARE_TOKENS = 8
MOST_TOKENS = 220

Tick = Callable[[], object]
"""Called once for each clip that has been read, to show progress."""


def no_tick() -> None:
    pass


class Engine(Protocol):
    def read(self, windows: Sequence[Window], opening: Opening, tick: Tick = no_tick) -> list[Reading]:
        """The likeliest text of each clip, in the windows' order."""
        ...

    def score(self, clip: Samples, texts: Sequence[Sequence[int]], opening: Opening) -> list[float]:
        """The log probability that the clip begins with each text."""
        ...


def token_limit(clip: Samples) -> int:
    return min(_SPARE_TOKENS + _TOKENS_PER_S * frames_in(clip) // FRAMES_PER_S, MOST_TOKENS)
