"""One audio file for each call, with manifests for NeMo or Lhotse."""

import gzip
import io
import json
import wave
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import soundfile

from v2tatc_data.dataset.export.folder import Draft
from v2tatc_data.dataset.export.selection import Selection, grouped
from v2tatc_data.dataset.manifest import Shard
from v2tatc_data.voice.flac import Pcm, pcm_from_flac
from v2tatc_data.voice.records import SAMPLE_RATE

_CARRIED = (
    "airspace",
    "feed",
    "recording",
    "start_ms",
    "end_ms",
    "text_source",
    "callsign",
    "icao24",
    "flight_id",
    "link_confidence",
)
_LHOTSE_KINDS = ("recordings", "supervisions", "cuts")

Call = dict[str, Any]


def write_nemo(selection: Selection, draft: Draft) -> dict[str, int]:
    """Paths are relative to the manifest, which is how NeMo resolves them."""
    for split, calls in _by_split(selection):
        with draft.new_file(f"{split}.json").open("w", encoding="utf-8") as manifest:
            for call in calls:
                samples = pcm_from_flac(call["audio"]["bytes"])
                _write_wav(path := _clip_path(draft, call, "wav"), samples)
                entry = {
                    "audio_filepath": path.relative_to(draft.folder).as_posix(),
                    "duration": len(samples) / SAMPLE_RATE,
                    "text": call["text"],
                    "lang": call["language"],
                }
                manifest.write(json.dumps(entry | {name: call[name] for name in ("id", *_CARRIED)}) + "\n")
    return {selection.config: sum(shard.rows for shard in selection.shards)}


def write_lhotse(selection: Selection, draft: Draft) -> dict[str, int]:
    """Paths are absolute, because Lhotse resolves others against the working directory."""
    for split, calls in _by_split(selection):
        with ExitStack() as stack:
            paths = [draft.new_file(f"{kind}_{split}.jsonl.gz") for kind in _LHOTSE_KINDS]
            manifests = [stack.enter_context(gzip.GzipFile(path, "wb", 6, mtime=0)) for path in paths]
            for call in calls:
                (path := _clip_path(draft, call, "flac")).write_bytes(call["audio"]["bytes"])
                entries = _lhotse_entries(call, draft.destination / path.relative_to(draft.folder))
                for manifest, entry in zip(manifests, entries, strict=True):
                    manifest.write(json.dumps(entry).encode() + b"\n")
    return {selection.config: sum(shard.rows for shard in selection.shards)}


def _by_split(selection: Selection) -> Iterator[tuple[str, Iterator[Call]]]:
    selection.require("audio")
    return (
        (split, _calls(selection, shards)) for split, shards in grouped(selection.shards, lambda s: s.split).items()
    )


def _calls(selection: Selection, shards: Sequence[Shard]) -> Iterator[Call]:
    for table in selection.tables(shards, ("id", "audio", "text", "language", "speaker", *_CARRIED)):
        yield from table.to_pylist()


def _clip_path(draft: Draft, call: Call, suffix: str) -> Path:
    return draft.new_file(f"audio/{call['airspace']}/{call['feed']}/{call['id']}.{suffix}")


def _write_wav(path: Path, samples: Pcm) -> None:
    """Not through soundfile, which waits for the disk after every file."""
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SAMPLE_RATE, len(samples), "NONE", ""))
        file.writeframes(samples.tobytes())


def _lhotse_entries(call: Call, path: Path) -> tuple[Call, Call, Call]:
    samples = soundfile.info(io.BytesIO(call["audio"]["bytes"])).frames
    whole = {"id": call["id"], "start": 0.0, "duration": samples / SAMPLE_RATE, "channel": 0}
    recording = {
        "id": call["id"],
        "sources": [{"type": "file", "channels": [0], "source": str(path)}],
        "sampling_rate": SAMPLE_RATE,
        "num_samples": samples,
        "duration": whole["duration"],
        "channel_ids": [0],
    }
    custom = {name: call[name] for name in _CARRIED} | {"role": call["speaker"]}
    supervision = whole | {
        "recording_id": call["id"],
        "text": call["text"],
        "language": call["language"],
        "custom": custom,
    }
    return recording, supervision, whole | {"supervisions": [supervision], "recording": recording, "type": "MonoCut"}
