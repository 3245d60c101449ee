"""Gets one sound reading of each clip: a second try where the first went astray, and nothing over noise."""

from collections.abc import Sequence

import numpy as np

from v2tatc_data.voice.records import SAMPLE_RATE, Samples
from v2tatc_data.voice.whisper.cleaning import loop_end
from v2tatc_data.voice.whisper.engine import Engine, Tick, no_tick, token_limit
from v2tatc_data.voice.whisper.features import FRAME_SAMPLES, frames_in
from v2tatc_data.voice.whisper.packing import Window
from v2tatc_data.voice.whisper.records import NOTHING, Opening, Reading, joined

_UNREAD_FRAMES = 30  # on real calls the last word ends within 0.4 s of the clip, unless words were dropped
_LEFT_FRAMES = 60  # long enough to hold a callsign
# In nats. On noise of ten kinds a text gains at most 2.1 from its audio; the faintest real "Sorry." gained 6.2.
_LEAST_GAIN = 4.0
_SHORT_TOKENS = 12
_UNSURE = -1.3  # log probability of a token; real calls average -0.7
# Now and then large-v3-turbo gives one invented word for a clear call, and reads it whole if it starts 50 ms later.
_SHIFTS = (800, 400)  # samples, taken from the clip's quiet margin
_LOST_SAMPLES = 3 * SAMPLE_RATE // 2
_HISS = np.random.default_rng(0).normal(0, 0.1, SAMPLE_RATE).astype(np.float32)


def read_soundly(
    engine: Engine, clips: Sequence[Samples], openings: Sequence[Opening], tick: Tick = no_tick
) -> list[Reading]:
    """Whisper may stop where the speaker changes, whatever the opening. What is left is read on its own."""
    readings = _read_best(engine, clips, openings, tick)
    for shift in _SHIFTS:
        lost = [index for index, clip in enumerate(clips) if not readings[index].tokens and len(clip) >= _LOST_SAMPLES]
        for index, again in zip(lost, _read_best(engine, [clips[i][shift:] for i in lost], openings[:1]), strict=True):
            readings[index] = _delayed(again, shift // FRAME_SAMPLES)
    left = {
        index: clip[reading.edges[-1] * FRAME_SAMPLES :]
        for index, (clip, reading) in enumerate(zip(clips, readings, strict=True))
        if reading.tokens and frames_in(clip) - reading.edges[-1] > _LEFT_FRAMES
    }
    for index, rest in zip(left, _read_best(engine, list(left.values()), openings), strict=True):
        readings[index] = joined(readings[index], rest)
    return readings


def _delayed(reading: Reading, frames: int) -> Reading:
    return Reading(reading.tokens, [edge + frames for edge in reading.edges], reading.log_probabilities)


def _read_best(
    engine: Engine, clips: Sequence[Samples], openings: Sequence[Opening], tick: Tick = no_tick
) -> list[Reading]:
    """Each opening after the first is tried on the clips whose text so far loops or stops before the speech does."""
    best, waiting = [NOTHING] * len(clips), [index for index, clip in enumerate(clips) if np.any(clip)]
    for _ in range(len(clips) - len(waiting)):
        tick()
    for opening in openings:
        readings = engine.read(
            [Window((clips[index],)) for index in waiting], opening, tick if opening is openings[0] else no_tick
        )
        cut = [_without_loop(reading) for reading in readings]
        whole = [ends_well(clips[index], reading) for index, reading in zip(waiting, readings, strict=True)]
        doubted = [not well or _is_slight(reading) for reading, well in zip(cut, whole, strict=True)]
        for index, reading in zip(waiting, _heard(engine, cut, doubted, opening), strict=True):
            best[index] = fuller(best[index], reading)
        waiting = [index for index, well in zip(waiting, whole, strict=True) if not well]
    return best


def fuller(first: Reading, second: Reading) -> Reading:
    """The one that says more, loops apart."""
    return max(_without_loop(first), _without_loop(second), key=lambda each: len(each.tokens))


def _without_loop(reading: Reading) -> Reading:
    end = loop_end(reading.tokens)
    if end is None:
        return reading
    return Reading(reading.tokens[:end], reading.edges[: end + 1], reading.log_probabilities[:end])


def ends_well(clip: Samples, reading: Reading, unread_frames: int = _UNREAD_FRAMES) -> bool:
    ran_on = len(reading.tokens) >= token_limit(clip) or loop_end(reading.tokens) is not None
    return bool(reading.tokens) and not ran_on and frames_in(clip) - reading.edges[-1] <= unread_frames


def is_unsure(reading: Reading) -> bool:
    return sum(reading.log_probabilities) < _UNSURE * len(reading.tokens)


def _is_slight(reading: Reading) -> bool:
    return len(reading.tokens) <= _SHORT_TOKENS or is_unsure(reading)


def _heard(engine: Engine, readings: list[Reading], doubted: list[bool], opening: Opening) -> list[Reading]:
    """A text that is about as likely over plain hiss as over its clip was invented.

    Whisper's own probability of silence will not do: large-v3-turbo gives 0.00 for every kind of noise.
    """
    texts = [reading.tokens for reading, doubt in zip(readings, doubted, strict=True) if doubt]
    over_hiss = iter(engine.score(_HISS, texts, opening) if texts else ())
    return [
        NOTHING if doubt and sum(reading.log_probabilities) - next(over_hiss) < _LEAST_GAIN else reading
        for reading, doubt in zip(readings, doubted, strict=True)
    ]
