"""Reading a dataset folder, by the configs that `load_dataset` offers."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from v2tatc_data.cache import sha256_of
from v2tatc_data.dataset.manifest import Manifest, StoredFile, read_manifest
from v2tatc_data.dataset.schema import CONFIGS, arrow_schema
from v2tatc_data.errors import FileError, UsageError


def shard_paths(dataset: Path | str, config: str, split: str | None = None) -> list[Path]:
    """The files of `transmissions` include those of `pairs`, which have more columns."""
    return [Path(dataset, shard.path) for shard in read_manifest(dataset).shards_of(config, split)]


def config_schema(manifest: Manifest, config: str) -> pa.Schema:
    return arrow_schema(config if config in CONFIGS else "pairs", manifest.window, manifest.withheld)


def scan(dataset: Path | str, config: str) -> pl.LazyFrame:
    """A config's rows with a `split` column, in the order of loading. Select columns before you collect."""
    manifest = read_manifest(dataset)
    shards = manifest.shards_of(config)
    empty = pl.DataFrame(pa.Table.from_batches([], config_schema(manifest, config)))
    frames = [
        pl.scan_parquet(_present(dataset, shard), glob=False).select(*empty.columns, split=pl.lit(shard.split))
        for shard in shards
    ]
    return pl.concat(frames) if frames else empty.lazy().with_columns(split=pl.lit("", pl.String))


def batches(
    dataset: Path | str, config: str, columns: Sequence[str] | None = None, split: str | None = None
) -> Iterator[pa.Table]:
    """A config's rows with a `split` column, in the order of loading, a row group at a time."""
    manifest = read_manifest(dataset)
    shards, known = manifest.shards_of(config, split), config_schema(manifest, config).names
    wanted = [name for name in columns or known if name != "split"]
    if absent := [name for name in wanted if name not in known]:
        why = f" It withholds {' and '.join(manifest.withheld)}: see `v2tatc restore`." if manifest.withheld else ""
        raise UsageError(f"{dataset} has no column {', '.join(absent)} in {config}.{why}")
    for shard in shards:
        for table in row_groups(_present(dataset, shard), wanted):
            yield table.append_column("split", pa.repeat(shard.split, table.num_rows))


def row_groups(path: Path, columns: Sequence[str] | None = None) -> Iterator[pa.Table]:
    try:
        with pq.ParquetFile(path) as file:
            for group in range(file.num_row_groups):
                yield file.read_row_group(group, columns, use_threads=False)
    except (pa.ArrowException, OSError) as error:
        raise FileError(path, f"cannot be read: {error}") from None


def is_intact(dataset: Path | str, file: StoredFile) -> bool:
    path = Path(dataset, file.path)
    return path.is_file() and path.stat().st_size == file.bytes and sha256_of(path) == file.sha256


def damaged_files(dataset: Path | str, manifest: Manifest) -> list[str]:
    """The files that are missing or differ from their checksums."""
    return [file.path for file in manifest.files if not is_intact(dataset, file)]


def require_intact(dataset: Path | str, manifest: Manifest) -> None:
    if damaged := damaged_files(dataset, manifest):
        raise FileError(
            Path(dataset, damaged[0]), "is missing or differs from its checksum. Build or download it again."
        )


def _present(dataset: Path | str, file: StoredFile) -> Path:
    path = Path(dataset, file.path)
    if not path.is_file() or path.stat().st_size != file.bytes:
        raise FileError(path, "is missing, or not of the size that the manifest lists. Build or download it again.")
    return path
