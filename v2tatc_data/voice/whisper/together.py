"""Reads clips among their neighbours, and then on its own each one whose text is in doubt."""

from collections.abc import Sequence

from v2tatc_data.voice.records import Samples
from v2tatc_data.voice.segment import voiced_share
from v2tatc_data.voice.whisper.engine import Engine, Tick, no_tick
from v2tatc_data.voice.whisper.packing import FULL_FRAMES, pack
from v2tatc_data.voice.whisper.reading import ends_well, fuller, is_unsure, read_soundly
from v2tatc_data.voice.whisper.records import NOTHING, Opening, Reading

# Among calls, noise is given its neighbours' callsigns. Noise of eight kinds has no voiced frame; 99% of calls pass.
_LEAST_VOICED = 0.25
_PROMPTED_FRAMES = 1000  # where no text is carried, a fuller window costs more and reads no better
_UNREAD_FRAMES = 50  # more than for a clip on its own, which is read less well


def read_together(
    engine: Engine, clips: Sequence[Samples], opening: Opening, alone: Sequence[Opening], tick: Tick = no_tick
) -> list[Reading]:
    """`opening` is for the windows, and `alone` for a clip on its own."""
    calls = [index for index, clip in enumerate(clips) if voiced_share(clip) >= _LEAST_VOICED]
    windows = pack([clips[index] for index in calls], FULL_FRAMES if opening.carries else _PROMPTED_FRAMES)
    readings = [NOTHING] * len(clips)
    for index, reading in zip(calls, engine.read(windows, opening, tick), strict=True):
        readings[index] = reading
    whole = [ends_well(clip, reading, _UNREAD_FRAMES) for clip, reading in zip(clips, readings, strict=True)]
    doubted = [index for index, reading in enumerate(readings) if not whole[index] or is_unsure(reading)]
    for index, again in zip(doubted, read_soundly(engine, [clips[index] for index in doubted], alone), strict=True):
        if not whole[index]:
            readings[index] = again if ends_well(clips[index], again) else fuller(again, readings[index])
        elif not again.tokens:
            readings[index] = NOTHING
    for _ in range(len(clips) - len(calls)):
        tick()
    return readings
