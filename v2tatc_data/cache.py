"""Results on disk, keyed by all that they depend on and checked before they are trusted."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path

import platformdirs
import xxhash
from filelock import FileLock

_SEAL = ".seal"
_RESULT = "result"
_PACKAGE = Path(__file__).parent


def cache_root() -> Path:
    return Path(os.environ.get("V2TATC_CACHE") or platformdirs.user_cache_dir("v2tatc"))


def key_of(*parts: object) -> str:
    """A digest of JSON values. Dump a settings model first: anything else raises, so no key is ever vague."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]


def sha256_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@cache
def code_version(*parts: str) -> str:
    """A digest of the named files and folders of this package, such as "tracks" or "voice/segment.py"."""
    roots = [_PACKAGE / part for part in parts]
    files = [file for root in roots for file in (sorted(root.rglob("*")) if root.is_dir() else [root])]
    return key_of([sha256_of(file) for file in files if not file.is_dir() and "__pycache__" not in file.parts])


def cached(kind: str, key: str, make: Callable[[Path], object]) -> Path:
    """The folder holding the result for `key`. If it is absent or damaged, `make` fills an empty one first."""
    entry = cache_root() / kind / key
    if _intact(entry):
        return entry
    entry.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(entry.with_suffix(".lock")):
        if not _intact(entry):
            _fill(entry, make)
    return entry


def held(kind: str, key: str) -> Path | None:
    """The folder that `cached` would give at once, for a step that has a cheaper way than filling it."""
    entry = cache_root() / kind / key
    try:
        return entry if _intact(entry) else None
    except OSError:
        return None


def remembered(kind: str, key: str, make: Callable[[], bytes]) -> bytes:
    """What `make` gives, for a step that only saves time by the cache: it also works where that cannot be written."""
    once = cache(make)
    try:
        return (cached(kind, key, lambda folder: (folder / _RESULT).write_bytes(once())) / _RESULT).read_bytes()
    except OSError:
        return once()


def _fill(entry: Path, make: Callable[[Path], object]) -> None:
    for leftover in (entry, draft := entry.with_suffix(".draft")):
        shutil.rmtree(leftover, ignore_errors=True)
    draft.mkdir()
    try:
        make(draft)
        (draft / _SEAL).write_text(_digest(draft))
        draft.rename(entry)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def _intact(entry: Path) -> bool:
    try:
        return (entry / _SEAL).read_bytes() == _digest(entry).encode()
    except FileNotFoundError:
        return False


def _digest(folder: Path) -> str:
    digest = xxhash.xxh3_128()
    for path in sorted(folder.rglob("*")):
        if path.is_file() and path.name != _SEAL:
            digest.update(path.relative_to(folder).as_posix().encode())
            with path.open("rb") as file:
                while block := file.read(1 << 20):
                    digest.update(block)
    return digest.hexdigest()
