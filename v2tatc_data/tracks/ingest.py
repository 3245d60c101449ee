"""Read a capture's track files once, into cached pieces that each lie within one hour."""

import io
import os
import time
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import pairwise
from pathlib import Path

import msgspec
import numpy as np
import polars as pl
import xxhash

from v2tatc_data.cache import cached, code_version, key_of, remembered, sha256_of
from v2tatc_data.errors import Skipped
from v2tatc_data.recipe import Recipe
from v2tatc_data.tracks.area import inside_test
from v2tatc_data.tracks.formats.many import read_files
from v2tatc_data.tracks.reports import Sink
from v2tatc_data.work import Run, run_here

HOUR_MS = 3_600_000

_BATCH_FILES = 512  # on average: a batch ends at a name whose checksum this divides, so new files move no other batch
_BATCH_BYTES = 64 << 20
_LARGE_BYTES = 4 << 20  # a file of this size is a batch by itself
_PLAIN_ROWS = 20_000  # about 2 MB: too little beside an hour of audio to be worth compressing
_SETTLED_NS = 2 * 10**9  # a file changed more recently could change again within its timestamp's resolution
_READERS = ("tracks/formats", "tracks/reports.py", "tracks/area.py", "tracks/ingest.py", "tables")


@dataclass(frozen=True)
class Piece:
    """A Feather file of raw reports from one hour. `digest` is of its content."""

    path: str
    digest: str
    first_ms: int
    last_ms: int
    rows: int

    def read(self) -> pl.DataFrame:
        return _read_piece(self)


@lru_cache(maxsize=4)
def _read_piece(piece: Piece) -> pl.DataFrame:
    """An hour's pieces are also the margins of the hours on either side."""
    return pl.read_ipc(Path(piece.path).read_bytes())


@dataclass(frozen=True)
class RawTracks:
    """`rows` counts reports before cleaning, `inputs` maps paths in the capture to checksums."""

    key: str
    pieces: tuple[Piece, ...]
    dropped: Counter[str]
    skipped: tuple[Skipped, ...]
    inputs: dict[str, str]
    formats: tuple[str, ...]

    @property
    def rows(self) -> int:
        return sum(piece.rows for piece in self.pieces)

    @property
    def span_ms(self) -> tuple[int, int] | None:
        if not self.pieces:
            return None
        return min(piece.first_ms for piece in self.pieces), max(piece.last_ms for piece in self.pieces)


@dataclass(frozen=True)
class _Batch:
    pieces: list[Piece]
    dropped: dict[str, int]
    skipped: list[Skipped]
    inputs: dict[str, str]
    formats: list[str]


def ingest_tracks(files: Sequence[Path], root: Path, recipe: Recipe, run: Run = run_here) -> RawTracks:
    """Read `files`, which lie under `root`. A file that cannot be read is skipped and named."""
    inside_test(recipe.area)  # a faulty area stops the build; it must not look like faulty files
    units = list(_batches(files, root))
    batches = list(run("Reading tracks", partial(_ingest_batch, root, recipe), units))
    pieces = tuple(piece for batch in batches for piece in batch.pieces)
    return RawTracks(
        key_of([piece.digest for piece in pieces]),
        pieces,
        sum((Counter(batch.dropped) for batch in batches), Counter()),
        tuple(skipped for batch in batches for skipped in batch.skipped),
        {name: checksum for batch in batches for name, checksum in batch.inputs.items()},
        tuple(sorted({name for batch in batches for name in batch.formats})),
    )


def track_checksums(files: Sequence[Path], root: Path) -> dict[str, str]:
    """The `inputs` that `ingest_tracks` gives, which then need not work them out again."""
    return {name: checksum for names in _batches(files, root) for name, checksum in _checksums(root, names).items()}


def _batches(files: Sequence[Path], root: Path) -> Iterator[list[str]]:
    batch: list[str] = []
    total, prefix = 0, len(root.parts)
    for name in sorted("/".join(file.parts[prefix:]) for file in files):
        size = _stat(root, name)[0]
        if size >= _LARGE_BYTES:
            yield [name]
            continue
        batch.append(name)
        if (total := total + size) >= _BATCH_BYTES or zlib.crc32(name.encode(errors="replace")) % _BATCH_FILES == 0:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


def _stat(root: Path, name: str) -> tuple[int, int, int, int]:
    try:
        stat = os.stat(f"{root}/{name}")  # noqa: PTH116 (pathlib costs three times the call, for each of many files)
    except OSError:
        return 0, 0, 0, time.time_ns()
    return stat.st_size, stat.st_ino, stat.st_mtime_ns, stat.st_ctime_ns


def _checksums(root: Path, names: list[str]) -> dict[str, str]:
    """Remembered by size, inode and change time, so that a rerun does not read the files again."""
    stats = [_stat(root, name) for name in names]

    def measure() -> dict[str, str]:
        return {name: sha256_of(root / name) for name in names if os.access(root / name, os.R_OK)}

    if time.time_ns() - max(stat[3] for stat in stats) < _SETTLED_NS:
        return measure()
    key = key_of(code_version("tracks/ingest.py"), str(root.resolve()), names, stats)
    sums = remembered("track-checksums", key, lambda: msgspec.json.encode(measure()))
    return msgspec.json.decode(sums, type=dict[str, str])


def _ingest_batch(root: Path, recipe: Recipe, names: list[str]) -> _Batch:
    inputs = _checksums(root, names)
    area = recipe.area and (sha256_of(recipe.area.geojson) if recipe.area.geojson else recipe.area.model_dump())
    key = key_of(names, inputs, area, recipe.tracks.model_dump(), code_version(*_READERS))
    entry = cached("raw-tracks", key, partial(_read_batch, root, recipe, names, inputs))
    batch = msgspec.json.decode((entry / "batch.json").read_bytes(), type=_Batch)
    batch.pieces[:] = [replace(piece, path=str(entry / piece.path)) for piece in batch.pieces]
    return batch


def _read_batch(root: Path, recipe: Recipe, names: list[str], inputs: dict[str, str], folder: Path) -> None:
    pieces: list[Piece] = []
    sink = Sink(partial(_write_pieces, folder, pieces), inside_test(recipe.area))
    outcome = read_files([root / name for name in names], recipe.tracks, sink)
    sink.flush()
    skipped = sorted(Skipped(path.relative_to(root).as_posix(), cause) for path, cause in outcome.skipped.items())
    batch = _Batch(pieces, dict(+sink.dropped), skipped, inputs, sorted(outcome.formats))
    (folder / "batch.json").write_bytes(msgspec.json.encode(batch))


def write_frame(frame: pl.DataFrame, path: Path) -> str:
    """Write a Feather file, and return a digest of it."""
    frame.write_ipc(file := io.BytesIO(), compression="lz4" if frame.height > _PLAIN_ROWS else "uncompressed")
    path.write_bytes(file.getbuffer())
    return xxhash.xxh3_128_hexdigest(file.getbuffer())


def _write_pieces(folder: Path, pieces: list[Piece], frame: pl.DataFrame) -> None:
    order = np.argsort(frame["time_ms"].to_numpy() // HOUR_MS, kind="stable")
    frame = frame[order] if (np.diff(order) < 0).any() else frame.rechunk()
    time_ms = frame["time_ms"].to_numpy()
    edges = [0, *(np.flatnonzero(np.diff(time_ms // HOUR_MS)) + 1).tolist(), frame.height]
    for start, end in pairwise(edges):
        path, times = folder / f"{len(pieces)}.arrow", time_ms[start:end]
        pieces.append(
            Piece(path.name, write_frame(frame[start:end], path), int(times.min()), int(times.max()), len(times))
        )
