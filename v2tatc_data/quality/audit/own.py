"""A dataset of ours, with the rows of every config."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl

from v2tatc_data.dataset.leaks import KEPT_APART
from v2tatc_data.dataset.manifest import Manifest
from v2tatc_data.dataset.read import row_groups
from v2tatc_data.dataset.schema import columns_of
from v2tatc_data.quality.audit.columns import track_span
from v2tatc_data.quality.audit.corpus import Corpus, Sound
from v2tatc_data.quality.audit.heard import hear_clips

_OF_FLIGHTS = ("id", "flight_id", "icao24", "callsign", "trajectory_ms", "time_ms")
_OF_SPEECH = ("recording", "recording_sha256", "start_ms", "end_ms", "airspace", "text", "audio_sha256")


def own_corpus(dataset: Path, manifest: Manifest, sounds: Sequence[Sound | None]) -> Corpus:
    """`sounds` are those of `transmissions`, in order, or none."""
    configs = ("transmissions", "windows", "instructions", "tracks")
    frames = [frame for config in configs for frame in _rows(dataset, manifest, config)]
    empty = pl.DataFrame(schema=dict.fromkeys(("config", "split", "id"), pl.String))
    methods = [airspace.assignment.settings.by for airspace in manifest.airspaces.values()] or ["time"]
    promised = tuple(kind for kind in KEPT_APART[methods[0]] if all(kind in KEPT_APART[other] for other in methods))
    return Corpus(pl.concat([empty, *frames], how="diagonal"), sounds, kept_apart=promised)


def own_sounds(dataset: Path, manifest: Manifest) -> list[Sound | None]:
    if "audio" in manifest.withheld:
        return []
    paths = [dataset / shard.path for shard in manifest.shards_of("transmissions")]
    groups = (table for path in paths for table in row_groups(path, ["audio"]))
    return [clip.sound for table in groups for clip in hear_clips(table, fingerprints=True)]


def _rows(dataset: Path, manifest: Manifest, config: str) -> Iterator[pl.DataFrame]:
    wanted = _OF_FLIGHTS + (_OF_SPEECH if config == "transmissions" else ())
    for shard in manifest.shards_of(config):
        names = [name for name in wanted if name in columns_of(shard.table, manifest.withheld)]
        parts = [_spans(pl.DataFrame(table)) for table in row_groups(dataset / shard.path, names)]
        if parts:
            rows = _flights(pl.concat(parts)) if config == "tracks" else pl.concat(parts)
            yield rows.with_columns(config=pl.lit(config), split=pl.lit(shard.split))


def _spans(rows: pl.DataFrame) -> pl.DataFrame:
    if "trajectory_ms" in rows.columns:
        return rows.with_columns(**track_span(rows["trajectory_ms"])).drop("trajectory_ms", "time_ms", strict=False)
    return _flights(rows.with_columns(first_ms="time_ms", last_ms="time_ms")) if "time_ms" in rows.columns else rows


def _flights(reports: pl.DataFrame) -> pl.DataFrame:
    """A flight stands for all its reports in `tracks`, and lends them its id."""
    flights = reports.group_by("flight_id", "icao24", maintain_order=True)
    return flights.agg(pl.col("first_ms").min(), pl.col("last_ms").max()).with_columns(id="flight_id")
