"""Finds a checkpoint on disk or on the Hub, and says exactly which one it is."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from v2tatc_data.cache import cached, key_of, sha256_of
from v2tatc_data.errors import FileError, UsageError

# In order of preference. A repository often holds the same weights in several forms, and only one is downloaded.
_WEIGHT_FILES = {
    "model.bin": "model.bin",
    "model.safetensors": "model.safetensors",
    "model.safetensors.index.json": "model-*-of-*.safetensors",
    "pytorch_model.bin": "pytorch_model.bin",
    "pytorch_model.bin.index.json": "pytorch_model-*-of-*.bin",
}
_SMALL_FILES = (
    "config.json",
    "generation_config.json",
    "tokenizer.json",
    "vocab.json",
    "merges.txt",
    "added_tokens.json",
)
_STOCK = re.compile(r"(openai/|Systran/)?(faster-)?whisper-(tiny|base|small|medium|large(-v\d)?(-turbo)?)(\.en)?")


@dataclass(frozen=True)
class Checkpoint:
    """`name` is a Hub id or a folder's own name; `revision` is a Hub commit or a digest of the folder's files."""

    folder: Path
    name: str
    revision: str

    @property
    def stock(self) -> bool:
        """Whether its name is that of one of OpenAI's own models."""
        return bool(_STOCK.fullmatch(self.name))


def find_checkpoint(model: str, revision: str | None = None) -> Checkpoint:
    """A folder wins over a Hub id of the same spelling. A model downloaded before is used without the network."""
    folder = Path(model).expanduser()
    if folder.is_dir():
        return Checkpoint(folder, folder.resolve().name, _digest([*weight_files(folder), *_small_files(folder)]))
    if folder.exists():
        raise FileError(folder, "is a file. Name the folder that holds the model's weights and its config.json.")
    if folder.is_absolute() or model.startswith((".", "~")):
        raise FileError(folder, "no such model folder.")
    folder = _downloaded(model, revision) or _download(model, revision)
    return Checkpoint(folder, model, folder.name)


def weight_files(folder: Path) -> list[Path]:
    """The files that hold the weights: one, or all the shards that an index names."""
    found = next((folder / name for name in _WEIGHT_FILES if (folder / name).is_file()), None)
    if found is None:
        hint = " Merge this adapter into its base model first." if (folder / "adapter_config.json").exists() else ""
        raise FileError(folder, f"holds no Whisper weights (model.safetensors, pytorch_model.bin or model.bin).{hint}")
    if found.suffix != ".json":
        return [found]
    shards = sorted({folder / Path(name).name for name in read_json(found).get("weight_map", {}).values()})
    if missing := [shard.name for shard in shards if not shard.is_file()]:
        raise FileError(found, f"names shards that are missing: {', '.join(missing)}.")
    return shards


def read_json(path: Path) -> dict[str, Any]:
    """A checkpoint's settings file. One that is absent reads as empty."""
    try:
        content = json.loads(path.read_bytes()) if path.exists() else {}
    except ValueError as error:
        raise FileError(path, f"is not JSON ({error}).") from error
    if not isinstance(content, dict):
        raise FileError(path, "does not hold a JSON object.")
    return content


def _small_files(folder: Path) -> list[Path]:
    return [folder / name for name in _SMALL_FILES if (folder / name).is_file()]


def _digest(files: list[Path]) -> str:
    """Gigabytes are read once, and again only when a file has been touched."""
    stats = [(file, file.stat()) for file in files]
    seen = key_of([(str(file.resolve()), stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns) for file, stat in stats])

    def write(entry: Path) -> None:
        (entry / "digest").write_text(key_of([(file.name, sha256_of(file)) for file in files]))

    return (cached("model-digests", seen, write) / "digest").read_text()


def _downloaded(repository: str, revision: str | None) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    try:
        config = try_to_load_from_cache(repository, "config.json", revision=revision)
        if not isinstance(config, str):
            return None
        weight_files(Path(config).parent)
    except (ValueError, FileError):
        return None
    return Path(config).parent


def _download(repository: str, revision: str | None) -> Path:
    """The small files come first, so weights in the cache mean that the download finished."""
    from huggingface_hub import HfApi, snapshot_download

    try:
        info = HfApi().model_info(repository, revision=revision)
        offered = {file.rfilename for file in info.siblings or ()}
        weights = next(([name, shards] for name, shards in _WEIGHT_FILES.items() if name in offered), None)
        if weights is None or "config.json" not in offered:
            raise UsageError(f"{repository} on the Hugging Face Hub holds no Whisper checkpoint.")
        snapshot_download(repository, revision=revision, allow_patterns=list(_SMALL_FILES))
        return Path(snapshot_download(repository, revision=revision, allow_patterns=weights))
    except UsageError:
        raise
    except Exception as error:  # the Hub's client lets its HTTP library's errors through, and has changed that library
        raise UsageError(
            f"The model {repository!r} is not a folder, and could not be fetched from the Hugging Face Hub "
            f"({str(error).partition(chr(10))[0]}). Check its name and the connection; for a private model, log in."
        ) from error
