"""The rows that a reviewer listens to, with all that the page needs to show them."""

from base64 import b64encode
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

import av
import numpy as np
import polars as pl
import pyarrow.parquet as pq
import soundfile

from v2tatc_data.dataset.manifest import Manifest
from v2tatc_data.dataset.read import scan
from v2tatc_data.quality.audit.corpus import each_clip
from v2tatc_data.quality.report.scope import on_page
from v2tatc_data.voice.flac import from_flac
from v2tatc_data.voice.records import SAMPLE_RATE, Samples

DEFAULT_ROWS = 200
_SECONDS_PER_ROW = 12  # on average, at most; 200 such clips take 13 MB of the page
_MP3_BIT_RATE = 32_000  # LiveATC's own is 16,000
_LAME_OPTIONS = {"compression_level": "7"}  # its quick search, which at this rate adds no more noise than the default
_WAVE_BARS = 120
_PRESENT_MS = 60_000
_MOST_PRESENT = 400
_SHOWN = (
    "id",
    "text",
    "text_source",
    "start_ms",
    "airspace",
    "feed",
    "recording",
    "callsign",
    "callsign_span",
    "metar",
)
_OF_LINKS = ("match_type", "link_confidence", "intents")


def sample_rows(
    dataset: Path, manifest: Manifest, config: str, count: int, seed: int, *, doubtful: bool
) -> list[dict[str, Any]]:
    """At random, so that the share marked right estimates precision; or else the least confident links."""
    rows = scan(dataset, config).select("link_confidence", "start_sample", "end_sample").collect().with_row_index()
    drawn = rows[np.random.default_rng(seed).permutation(rows.height)]
    if doubtful:
        drawn = drawn.sort("link_confidence", nulls_last=True, maintain_order=True)
    seconds = (pl.col("end_sample") - pl.col("start_sample")) / SAMPLE_RATE
    chosen = drawn.head(count).filter(seconds.cum_sum() <= max(count, DEFAULT_ROWS) * _SECONDS_PER_ROW)
    found = list(_fetched(dataset, manifest, config, np.sort(chosen["index"].to_numpy())))
    present = _flights(dataset)
    items = each_clip(lambda row: _item(row, manifest, present), found)
    return sorted(items, key=lambda item: (item["link_confidence"] or 0) if doubtful else item["start_ms"])


def _fetched(dataset: Path, manifest: Manifest, config: str, wanted: np.ndarray[Any, Any]) -> Iterator[dict[str, Any]]:
    """The rows at these positions, reading only the row groups that hold one."""
    first = 0
    for shard in manifest.shards_of(config):
        with pq.ParquetFile(dataset / shard.path) as file:
            for group in range(file.num_row_groups):
                size = file.metadata.row_group(group).num_rows
                if len(here := wanted[(wanted >= first) & (wanted < first + size)] - first):
                    yield from (
                        row | {"split": shard.split} for row in file.read_row_group(group).take(here).to_pylist()
                    )
                first += size


def _flights(dataset: Path) -> pl.DataFrame:
    reports = scan(dataset, "tracks").drop_nulls("callsign").group_by("airspace", "flight_id", "callsign")
    return reports.agg(first=pl.col("time_ms").min(), last=pl.col("time_ms").max()).collect(engine="streaming")


def _item(row: dict[str, Any], manifest: Manifest, flights: pl.DataFrame) -> dict[str, Any]:
    start_s = row["start_sample"] / SAMPLE_RATE
    near = pl.lit(row["start_ms"]).is_between(pl.col("first") - _PRESENT_MS, pl.col("last") + _PRESENT_MS)
    present = flights.filter(near, airspace=row["airspace"])["callsign"].unique().sort().head(_MOST_PRESENT)
    item = {name: row[name] for name in (*_SHOWN, *_OF_LINKS, "split")} | {
        "start_s": round(start_s, 3),
        "end_s": round(start_s + (row["end_ms"] - row["start_ms"]) / 1000, 3),
        "present": present.to_list(),
    }
    if not np.isfinite(item["link_confidence"] or 0):
        item["link_confidence"] = None
    return item | _sound(row.get("audio")) | _track(row, manifest)


def _sound(audio: dict[str, Any] | None) -> dict[str, Any]:
    try:
        samples = from_flac(audio["bytes"] if audio else b"")
    except soundfile.SoundFileError:
        return {}
    if not samples.size:
        return {}
    peaks = np.array([np.abs(part).max(initial=0) for part in np.array_split(samples, _WAVE_BARS)])
    wave = np.round(20 * peaks / max(peaks.max(), 1e-9)).astype(int).tolist()
    return {"mp3": b64encode(_to_mp3(samples)).decode(), "wave": wave}


def _to_mp3(samples: Samples) -> bytes:
    frame = av.AudioFrame.from_ndarray(
        samples.reshape(len(samples), -1).mean(axis=1)[None], format="fltp", layout="mono"
    )
    frame.sample_rate = SAMPLE_RATE
    with av.open(buffer := BytesIO(), "w", format="mp3") as file:
        stream = file.add_stream("libmp3lame", SAMPLE_RATE, _LAME_OPTIONS, layout="mono", bit_rate=_MP3_BIT_RATE)
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return buffer.getvalue()


def _track(row: dict[str, Any], manifest: Manifest) -> dict[str, Any]:
    """Each real point as x, y, seconds after the speech starts, height and speed; and which one is current."""
    recipe = manifest.airspaces[row["airspace"]].recipe
    if "trajectory" not in row or recipe.origin is None:
        return {}
    latitude, longitude, height_m = np.array(row["trajectory_geodetic"], float).T
    real = np.array(row["trajectory_mask"], bool)
    real[recipe.window.before] = True
    after_s = (np.array(row["trajectory_ms"]) - row["start_ms"]) / 1000
    speed = np.hypot(*np.array(row["trajectory"], float)[:, 3:5].T)
    points = np.column_stack([on_page(latitude, longitude, height_m, recipe.origin), after_s, height_m, speed])
    whole = np.nan_to_num(points[real], posinf=0, neginf=0).round().astype(int)
    return {"track": whole.tolist(), "now": int(real[: recipe.window.before].sum())}
