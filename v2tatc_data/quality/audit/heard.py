"""All that the checks need of a dataset's own clips, from one decoding that the cache then stands in for."""

import hashlib
from dataclasses import dataclass, replace
from functools import cache, partial
from importlib.metadata import version
from io import BytesIO
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa
import soundfile

from v2tatc_data.cache import code_version, held, key_of, remembered
from v2tatc_data.dataset.withhold import samples_sha256
from v2tatc_data.quality.audit.corpus import Sound, each_clip
from v2tatc_data.voice.flac import pcm_from_flac, to_pcm
from v2tatc_data.voice.records import SAMPLE_RATE, Samples, to_samples

_LEVEL_SAMPLES = to_samples(0.1)
_FULL_SCALE = 0.99
_KIND = "heard"
_CODE = ("quality/audit", "dataset/withhold.py", "voice/flac.py", "voice/records.py")
_LIBRARIES = ("numpy", "scipy", "soundfile", "soxr")


@dataclass(frozen=True, slots=True)
class Heard:
    """Only 16 kHz mono FLAC is measured. Any mono audio has a `sound`."""

    samples: int = 0
    loudest_dbfs: float = 0.0
    clipped_share: float = 0.0
    sha256: str | None = None
    sound: Sound | None = None


def hear_clips(rows: pa.Table, *, fingerprints: bool) -> list[Heard]:
    """The key is a checksum of the very bytes in hand, so a clip that has changed in any way is decoded again."""
    flacs = _flacs_of(rows)
    key = partial(key_of, _version(), [hashlib.sha256(flac).hexdigest() for flac in flacs])
    fingerprints = fingerprints or bool(held(_KIND, key(True)))

    def hear() -> bytes:
        return msgspec.msgpack.encode(each_clip(partial(_hear, fingerprints), flacs), enc_hook=_from_array)

    return msgspec.msgpack.decode(remembered(_KIND, key(fingerprints), hear), type=list[Heard], dec_hook=_to_array)


def clip_checksums(rows: pa.Table) -> list[str]:
    """Each row's `audio_sha256`, which costs no decoding after `validate`."""
    heard = zip(hear_clips(rows, fingerprints=False), _flacs_of(rows), strict=True)
    return [clip.sha256 or samples_sha256(pcm_from_flac(flac)) for clip, flac in heard]


def _flacs_of(rows: pa.Table) -> list[bytes]:
    return [(audio or {}).get("bytes") or b"" for audio in rows["audio"].to_pylist()]


@cache
def _version() -> str:
    return key_of(code_version(*_CODE), [version(name) for name in _LIBRARIES], soundfile.__libsndfile_version__)


def _hear(fingerprints: bool, flac: bytes) -> Heard:
    try:
        with soundfile.SoundFile(BytesIO(flac)) as file:
            if file.channels != 1:
                return Heard()
            as_stored, samples = (file.format, file.samplerate) == ("FLAC", SAMPLE_RATE), file.read(dtype="float32")
    except (soundfile.SoundFileError, ValueError, MemoryError):  # a damaged header may claim any length
        return Heard()
    heard = _measured(samples) if as_stored and len(samples) else Heard()
    return replace(heard, sound=Sound.of(samples)) if fingerprints else heard


def _measured(samples: Samples) -> Heard:
    power = np.pad(samples - samples.mean(), (0, -len(samples) % _LEVEL_SAMPLES)).reshape(-1, _LEVEL_SAMPLES) ** 2
    return Heard(
        len(samples),
        float(10 * np.log10(power.mean(axis=1).max() + 1e-20)),
        int(np.count_nonzero(np.abs(samples) >= _FULL_SCALE)) / len(samples),
        samples_sha256(to_pcm(samples)),
    )


def _from_array(array: np.ndarray[Any, Any]) -> tuple[str, tuple[int, ...], bytes]:
    return array.dtype.str, array.shape, array.tobytes()


def _to_array(_: type, stored: Any) -> np.ndarray[Any, Any]:
    dtype, shape, content = stored
    return np.ndarray(shape, dtype, content)
