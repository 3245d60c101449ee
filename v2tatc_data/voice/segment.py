"""A channel's transmissions: an energy gate checked by Silero, or Silero alone where the channel hisses."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from v2tatc_data.voice.gate import FRAME, FRAMES_PER_S, Levels, Run, gate, runs_of, under_hiss
from v2tatc_data.voice.records import Samples

LONGEST_FRAMES = 28 * FRAMES_PER_S  # with its margins, a transmission must fit Whisper's 30 s
SHORTEST_FRAMES = 25  # anything shorter is a click of the microphone key

_SILERO_FRAME = 512
_SPEECH_PROBABILITY = 0.3  # the paper's threshold; Silero doubts narrow-band speech
_LEAST_SPEECH_FRAMES = 3
_PAUSE_SILERO_FRAMES = 10  # under hiss, a pause of 0.32 s ends a transmission
_ONSET_FRAMES = 10  # Silero fires up to 0.1 s after speech begins


def find_sounds(samples: Samples, levels: Levels) -> dict[Run, bool]:
    """Runs of frames that may each be a transmission, in order, and whether the channel was held open around each."""
    if not len(levels):
        return {}
    hiss = under_hiss(levels)
    sounds: dict[Run, bool] = {}
    for start, end in [(0, len(levels))] if hiss else gate(levels):
        held_open = hiss or end - start > LONGEST_FRAMES
        sounds |= dict.fromkeys(_by_silero(samples, levels, (start, end)) if held_open else [(start, end)], held_open)
    return sounds


def is_speech(samples: Samples, sound: Run) -> bool:
    start, end = sound
    return (
        end - start >= SHORTEST_FRAMES and _speaking(samples[start * FRAME : end * FRAME]).sum() >= _LEAST_SPEECH_FRAMES
    )


def voiced_share(samples: Samples) -> float:
    return float(_speaking(samples).mean()) if len(samples) else 0.0


def _speaking(samples: Samples) -> NDArray[np.bool_]:
    from faster_whisper.vad import get_vad_model

    padded = np.pad(samples, (0, -len(samples) % _SILERO_FRAME))
    return np.asarray(get_vad_model()(padded).ravel() > _SPEECH_PROBABILITY)


def _by_silero(samples: Samples, levels: Levels, stretch: Run) -> Iterator[Run]:
    start, end = stretch
    for first, last in runs_of(_speaking(samples[start * FRAME : end * FRAME]), _PAUSE_SILERO_FRAMES):
        onset = max(start, start + first * _SILERO_FRAME // FRAME - _ONSET_FRAMES)
        yield from _fitted(levels, onset, min(end, start + last * _SILERO_FRAME // FRAME))


def _fitted(levels: Levels, start: int, end: int) -> Iterator[Run]:
    """Cut an unbroken broadcast at its quietest moments."""
    while end - start > LONGEST_FRAMES:
        low, high = start + LONGEST_FRAMES // 2, min(start + LONGEST_FRAMES, end - FRAMES_PER_S)
        cut = low + 5 + int(np.convolve(levels[low:high], np.ones(10), "valid").argmin())
        yield start, cut
        start = cut
    yield start, end
