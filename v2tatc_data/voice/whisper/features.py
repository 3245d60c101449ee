"""The spectrogram that Whisper reads."""

from contextlib import AbstractContextManager
from functools import cache

import numpy as np
from faster_whisper.feature_extractor import FeatureExtractor
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

from v2tatc_data.voice.records import SAMPLE_RATE, Samples

Floats = NDArray[np.float32]

FRAMES_PER_S = 50
WINDOW_FRAMES = 1500
FRAME_SAMPLES = SAMPLE_RATE // FRAMES_PER_S
# Every clip is brought to the level of ordinary recorded speech. Silence, 80 dB down, is then the same for all clips.
_PEAK = 1.3
_SILENCE = _PEAK - 2


def steady_rounding() -> AbstractContextManager[object]:
    """BLAS rounds differently on each number of threads, and that is enough to change words in doubt."""
    limits: AbstractContextManager[object] = threadpool_limits(1, "blas")
    return limits


def frames_in(clip: Samples) -> int:
    return min(-(-len(clip) // FRAME_SAMPLES), WINDOW_FRAMES)


def spectrogram(clip: Samples, bands: int, frames: int) -> Floats:
    """Log-mel bands by two columns a frame, filled up with silence."""
    mel = _extractor(bands)(clip, padding=2 * FRAME_SAMPLES)[:, : 2 * frames]
    filled = np.full((bands, 2 * frames), _SILENCE, np.float32)
    filled[:, : mel.shape[1]] = mel + (_PEAK - mel.max())
    return filled


@cache
def _extractor(bands: int) -> FeatureExtractor:
    return FeatureExtractor(feature_size=bands)
