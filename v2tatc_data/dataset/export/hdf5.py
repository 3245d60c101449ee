"""HDF5 shards by feed, in the shape of the V2TATC paper's, with exact times."""

import json
from collections.abc import Iterator
from typing import Any

import h5py
import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from v2tatc_data.dataset.export.folder import Draft
from v2tatc_data.dataset.export.selection import Selection, grouped, plain_columns
from v2tatc_data.dataset.schema import to_numpy
from v2tatc_data.voice.flac import pcm_from_flac
from v2tatc_data.voice.records import SAMPLE_RATE

_SAMPLES = h5py.vlen_dtype(np.int16)
_TRACK_COLUMNS = "seconds_after_start x_m y_m z_m vx_mps vy_mps vz_mps"


def write_hdf5(selection: Selection, draft: Draft) -> dict[str, int]:
    schema = selection.schema
    columns = plain_columns(schema) + [name for name in schema.names if name.startswith(("audio", "trajectory"))]
    for (split, airspace, feed), shards in grouped(selection.shards, lambda s: (s.split, s.airspace, s.feed)).items():
        rows, start = sum(shard.rows for shard in shards), 0
        with h5py.File(draft.new_file(f"{airspace}/{feed}-{split}.h5"), "w") as file:
            file.attrs.update(_attributes(selection, airspace) | {"feed": feed, "split": split})
            for table in selection.tables(shards, list(dict.fromkeys(columns))):
                for name, values in _arrays(table):
                    _store(file.require_dataset(name, (rows, *values.shape[1:]), values.dtype), start, values)
                start += table.num_rows
    return {selection.config: sum(shard.rows for shard in selection.shards)}


def _attributes(selection: Selection, airspace: str) -> dict[str, Any]:
    recipe = selection.manifest.airspaces[airspace].recipe
    return {
        "airspace": airspace,
        "sample_rate": SAMPLE_RATE,
        "frame": recipe.frame,
        "origin": list(recipe.origin.model_dump().values()) if recipe.origin else [],
        "trajectory_columns": _TRACK_COLUMNS,
        "current_point": recipe.window.before,
    }


def _arrays(table: pa.Table) -> Iterator[tuple[str, NDArray[Any]]]:
    """float32 would round an epoch time to 128 s, so a trajectory's time counts from the call's start."""
    calls = table.select(plain_columns(table.schema)).to_pylist()
    records = [json.dumps(call | {"source_frequency": call["feed"]}) for call in calls]
    yield "metadata_json", np.array(records, h5py.string_dtype())
    for name, column in zip(table.column_names, table.columns, strict=True):
        if name == "audio":
            clips = np.empty(len(column), _SAMPLES)
            for row, clip in enumerate(column.to_pylist()):
                clips[row] = pcm_from_flac(clip["bytes"])
            yield "waveforms", clips
        elif name == "trajectory":
            seconds = (to_numpy(table["trajectory_ms"]) - to_numpy(table["start_ms"])[:, None]) / 1000
            yield "trajectories", np.dstack([seconds.astype(np.float32), to_numpy(column)])
        elif pa.types.is_string(column.type):
            texts = [text.replace("\0", "") for text in column.fill_null("").to_pylist()]  # HDF5 ends a string at NUL
            yield name, np.array(texts, h5py.string_dtype())
        else:
            yield name, to_numpy(column)


def _store(dataset: h5py.Dataset, start: int, values: NDArray[Any]) -> None:
    """Assigning to a slice would take clips of one length for a two-dimensional array."""
    dataset.write_direct(np.ascontiguousarray(values), dest_sel=np.s_[start : start + len(values)])
