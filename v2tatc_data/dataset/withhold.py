"""Taking the audio or the tracks out of a dataset, and leaving checksums in their place."""

import hashlib
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np
import pyarrow as pa

from v2tatc_data.dataset.manifest import Manifest, Shard
from v2tatc_data.dataset.read import row_groups
from v2tatc_data.dataset.schema import Withheld, columns_of, to_numpy
from v2tatc_data.dataset.staging import Staged, rewrite
from v2tatc_data.voice.flac import Pcm

Checksums = Callable[[pa.Table], list[str]]
"""Gives the `samples_sha256` of each row's clip."""

_POSITIONS = {"tracks": ["latitude", "longitude"], "pairs": ["trajectory_geodetic"], "windows": ["trajectory_geodetic"]}


def withhold(dataset: Staged, withheld: tuple[Withheld, ...], folder: Path, checksums: Checksums) -> Staged:
    """The dataset without the columns of the `withheld` sources. The map is drawn from the tracks, and goes too."""
    manifest = dataset.manifest
    shards = tuple(_withheld(shard, dataset, withheld, folder, checksums) for shard in manifest.shards)
    manifest = manifest.model_copy(update={"shards": shards, "withheld": withheld})
    return dataset.changed(_without_maps(manifest) if "tracks" in withheld else manifest, folder)


def samples_sha256(pcm: Pcm) -> str:
    """Of the samples and not of the file, since another FLAC encoder writes other bytes."""
    return hashlib.sha256(pcm.astype("<i2").tobytes()).hexdigest()


def positions_sha256(table: str, path: Path) -> str | None:
    """Of a shard's reported latitudes and longitudes. What is computed from them may differ in its last bit."""
    if table not in _POSITIONS:
        return None
    digest = hashlib.sha256()
    for rows in row_groups(path, _POSITIONS[table]):
        values = [to_numpy(column) for column in rows.columns]
        positions = np.stack(values, -1) if table == "tracks" else values[0][..., :2]
        digest.update(positions.astype("<f8").tobytes())
    return digest.hexdigest()


def differs(table: str, before: Collection[str], after: Collection[str]) -> bool:
    """Whether the table's columns change with what is withheld."""
    return columns_of(table, before) != columns_of(table, after)


def _withheld(
    shard: Shard, dataset: Staged, withheld: tuple[Withheld, ...], folder: Path, checksums: Checksums
) -> Shard:
    manifest, path = dataset.manifest, dataset.paths[shard.path]
    if not differs(shard.table, manifest.withheld, withheld):
        return shard
    if "tracks" in withheld and "tracks" not in manifest.withheld:
        shard = shard.model_copy(update={"tracks_sha256": positions_sha256(shard.table, path)})

    def with_checksums(rows: pa.Table) -> pa.Table:
        if "audio" not in withheld or "audio" not in rows.column_names:
            return rows
        return rows.append_column("audio_sha256", pa.array(checksums(rows)))

    return rewrite(shard, path, folder, with_checksums, manifest.window, withheld)


def _without_maps(manifest: Manifest) -> Manifest:
    airspaces = {
        name: airspace.model_copy(update={"builds": tuple(b.model_copy(update={"map": None}) for b in airspace.builds)})
        for name, airspace in manifest.airspaces.items()
    }
    return manifest.model_copy(update={"airspaces": airspaces})
