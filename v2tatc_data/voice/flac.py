"""Clips as they are stored: 16-bit mono FLAC at 16 kHz."""

from io import BytesIO

import numpy as np
import soundfile
from numpy.typing import NDArray

from v2tatc_data.voice.records import SAMPLE_RATE, Samples

Pcm = NDArray[np.int16]

_FULL_SCALE = 32768


def to_pcm(samples: Samples) -> Pcm:
    """Rounds so that samples from `from_flac` give the same values again."""
    pcm: Pcm = np.clip(np.rint(samples * _FULL_SCALE), -_FULL_SCALE, _FULL_SCALE - 1).astype(np.int16)
    return pcm


def to_flac(samples: Samples) -> bytes:
    return pcm_to_flac(to_pcm(samples))


def pcm_to_flac(pcm: Pcm) -> bytes:
    buffer = BytesIO()
    soundfile.write(buffer, pcm, SAMPLE_RATE, format="FLAC", subtype="PCM_16")
    return buffer.getvalue()


def pcm_from_flac(content: bytes) -> Pcm:
    pcm: Pcm = soundfile.read(BytesIO(content), dtype="int16")[0]
    return pcm


def from_flac(content: bytes) -> Samples:
    samples: Samples = soundfile.read(BytesIO(content), dtype="float32")[0]
    return samples
