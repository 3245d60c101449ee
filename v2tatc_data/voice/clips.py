"""One recording, decoded once and kept as its clips. Nothing here depends on the neighbouring files."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import BinaryIO

import numpy as np
from pydantic import TypeAdapter

from v2tatc_data.cache import cached, code_version, held, key_of
from v2tatc_data.errors import FileError, Skipped
from v2tatc_data.voice.decode import decode
from v2tatc_data.voice.flac import to_flac
from v2tatc_data.voice.gate import FRAME, Levels, Run, levels_db
from v2tatc_data.voice.recordings import Recording
from v2tatc_data.voice.records import SAMPLE_RATE, Samples, Transcript, to_ms, to_samples
from v2tatc_data.voice.segment import SHORTEST_FRAMES, find_sounds, is_speech
from v2tatc_data.voice.subtitles import Cue, read_cues
from v2tatc_data.voice.supplied import lay_cues, loudest_channel

TAIL_SAMPLES = to_samples(0.75)
EDGE_FRAMES = 25  # a sound this near either end of a file may go on in its neighbour

_CLEARANCE_SAMPLES = to_samples(0.03)
_CODE = ("clips", "cues", "decode", "flac", "gate", "records", "segment", "subtitles", "supplied")


@dataclass(frozen=True, slots=True)
class Clip:
    """Sample positions in the recording, and where the FLAC lies in the store.

    `speech` is false for a scrap at the edge of a file, which counts only if its neighbour completes it.
    `held_open` says that the squelch did not bound it, as under hiss or in a broadcast.
    """

    start: int
    speech_end: int
    end: int
    speech: bool
    held_open: bool
    supplied: Transcript | None
    offset: int
    size: int


@dataclass(frozen=True)
class Contents:
    sample_count: int
    clips: dict[int, list[Clip]]
    dropped: dict[str, int]


_CONTENTS = TypeAdapter(Contents)


@dataclass(frozen=True)
class Segmented:
    """A recording's clips in the cache. It is small, so that it can travel between workers."""

    recording: Recording
    store: Path
    sample_count: int
    channels: tuple[int, ...]
    dropped: dict[str, int]

    @property
    def end_ms(self) -> int:
        return self.recording.start_ms + to_ms(self.sample_count)

    def clips(self, channel: int) -> list[Clip]:
        return list(_read_contents(self.store).clips[channel])

    def levels(self, channel: int) -> Levels:
        return np.asarray(np.load(self.store / f"levels{channel}.npy"), np.float32)

    def flac(self, clip: Clip) -> bytes:
        with (self.store / "clips.bin").open("rb") as file:
            file.seek(clip.offset)
            return file.read(clip.size)


def segment_recording(recording: Recording) -> Segmented | Skipped:
    try:
        return _segmented(recording, cached("clips", _key(recording), partial(_cut, recording)))
    except FileError as error:
        beside = "" if error.path == recording.path else f"its transcript {error.path.name}: "
        return Skipped(recording.name, beside + error.cause)


def already_segmented(recording: Recording) -> Segmented | None:
    """What `segment_recording` gives, if that needs no decoding."""
    store = held("clips", _key(recording))
    return _segmented(recording, store) if store else None


def _key(recording: Recording) -> str:
    code = code_version("tables", *(f"voice/{module}.py" for module in _CODE))
    supplied = recording.transcript and (recording.transcript_sha256, recording.start_ms, recording.zone)
    return key_of(code, recording.sha256, supplied)


def _segmented(recording: Recording, store: Path) -> Segmented:
    contents = _read_contents(store)
    return Segmented(recording, store, contents.sample_count, tuple(contents.clips), dict(contents.dropped))


@lru_cache(maxsize=8)
def _read_contents(store: Path) -> Contents:
    """A step asks for a recording's clips, and for its neighbours', many times over."""
    return _CONTENTS.validate_json((store / "contents.json").read_bytes())


def _cut(recording: Recording, store: Path) -> None:
    decoded = decode(recording.path)
    levels = {channel: levels_db(samples) for channel, samples in decoded.channels.items()}
    dropped = Counter({"damaged audio packet": decoded.damaged_packets})
    path, duration_s = recording.transcript, decoded.sample_count / SAMPLE_RATE
    cues = read_cues(path, recording.start_ms, duration_s, dropped, recording.zone) if path else None
    clips: dict[int, list[Clip]] = {}
    with (store / "clips.bin").open("wb") as file:
        for channel, samples in decoded.channels.items():
            np.save(store / f"levels{channel}.npy", levels[channel].astype(np.float16))
            own = cues and [cue for cue in cues if len(levels) == 1 or loudest_channel(cue, levels) == channel]
            clips[channel] = list(_write_clips(file, samples, levels[channel], own, dropped))
    (store / "contents.json").write_bytes(_CONTENTS.dump_json(Contents(decoded.sample_count, clips, dict(+dropped))))


def _write_clips(
    file: BinaryIO, samples: Samples, levels: Levels, cues: Sequence[Cue] | None, dropped: Counter[str]
) -> Iterator[Clip]:
    held_open = find_sounds(samples, levels)
    sounds = list(held_open)
    spoken = _spoken(samples, sounds, levels, cues, dropped)
    kept = sorted({*spoken, *_edge_scraps(sounds, spoken, len(levels))})
    onsets = sorted({start * FRAME for start, end in [*sounds, *kept] if end - start >= SHORTEST_FRAMES})
    for run in kept:
        start, speech_end = run[0] * FRAME, run[1] * FRAME
        end = _tail_end(speech_end, onsets, len(samples))
        offset, size = file.tell(), file.write(to_flac(samples[start:end]))
        yield Clip(start, speech_end, end, run in spoken, held_open.get(run, True), spoken.get(run), offset, size)


def _spoken(
    samples: Samples, sounds: list[Run], levels: Levels, cues: Sequence[Cue] | None, dropped: Counter[str]
) -> dict[Run, Transcript | None]:
    if cues is None:
        speech = [sound for sound in sounds if is_speech(samples, sound)]
        dropped["sound that is not speech"] += len(sounds) - len(speech)
        return dict.fromkeys(speech)
    texts, over_silence = lay_cues(cues, sounds, levels)
    dropped["supplied text over silence"] += over_silence
    dropped["sound with no supplied text"] += sum(not _meets(sound, texts) for sound in sounds)
    return dict(texts)


def _meets(sound: Run, runs: Mapping[Run, object]) -> bool:
    return sound in runs or any(start < sound[1] and sound[0] < end for start, end in runs)


def _edge_scraps(sounds: list[Run], spoken: dict[Run, Transcript | None], frame_count: int) -> list[Run]:
    at_edge = [s for s in sounds[:1] + sounds[-1:] if s[0] <= EDGE_FRAMES or s[1] >= frame_count - EDGE_FRAMES]
    return [sound for sound in at_edge if not _meets(sound, spoken)]


def _tail_end(speech_end: int, onsets: list[int], sample_count: int) -> int:
    following = bisect_left(onsets, speech_end)
    limit = onsets[following] - _CLEARANCE_SAMPLES if following < len(onsets) else sample_count
    return max(speech_end, min(speech_end + TAIL_SAMPLES, limit))
