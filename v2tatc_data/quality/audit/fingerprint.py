"""A fingerprint of a clip that survives trimming, gain and re-encoding.

Each frame gives 32 numbers: how the slope of the spectrum between neighbouring narrow bands changes over a tenth of a
second. That is detail of one utterance rather than of a voice or a phrase. A lossy codec flips the signs of the small
numbers only, so a frame keeps its signs together with a mask of the larger half.
"""

from dataclasses import dataclass

import numpy as np
import soxr
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from v2tatc_data.voice.records import SAMPLE_RATE, Samples

Bits = NDArray[np.uint32]

# The best of the shapes tried on real VHF radio re-encoded as MP3, Opus and AAC at 16 kbit/s.
_RATE = 5120
_WINDOW = 1024
_HOP = 64
_LAG = 10
_BANDS = 33
_BAND = np.ones(10, np.float32)  # ten bins of 5 Hz
_BINS = slice(60, 60 + _BANDS * len(_BAND))  # 300 to 1,950 Hz
_TAPER = np.hanning(_WINDOW).astype(np.float32)
FRAMES_PER_S = _RATE // _HOP

_QUIET = 10 ** (-25 / 10)  # a frame this far under the clip's speech is pause or tail, which codecs do not keep
_BLOCK_FRAMES = 4096  # bounds the memory of a row that holds a whole recording
MIN_FRAMES = 20  # with under a quarter of a second of sound, one click looks like another
_PROBES = 48
_FRAMES_PER_PROBE = 16  # long clips get more probes, so that a shared stretch of a few seconds holds several
UNSURE_BITS = 6
# A voice's harmonics make the bits of one frame periodic, so that unrelated clips often agree in all of them. A key
# takes each bit from one of three frames in turn, which on real radio makes such collisions thirty times rarer.
_KEY_MASKS = {0: 0x49249249, 6: 0x92492492, 12: 0x24924924}
_KEY_OFFSETS = np.array([offset for bit in range(32) for offset, mask in _KEY_MASKS.items() if mask >> bit & 1])
_KEY_SPAN = max(_KEY_MASKS)


@dataclass(frozen=True, slots=True)
class Fingerprint:
    signs: Bits
    strong: Bits
    """Per frame, the bits that can be trusted. Zero in a pause."""
    probes: NDArray[np.int32]
    """The frames whose keys are looked up in other clips."""
    unsure: NDArray[np.uint8]
    """Per probe, the positions of the bits that a copy is likeliest to have flipped."""


def fingerprint(samples: Samples) -> Fingerprint | None:
    """None where the clip holds too little sound to be told from others."""
    energy = _band_energy(samples if np.isfinite(samples).all() else np.nan_to_num(samples))
    if len(energy) < MIN_FRAMES + _LAG:
        return None
    total = energy.sum(axis=1)
    slope = np.diff(np.sqrt(energy / (total[:, None] + 1e-20)), axis=1)
    change = slope[_LAG:] - slope[:-_LAG]
    level = np.minimum(total[_LAG:], total[:-_LAG])
    size = np.abs(change)
    strong = _pack(size > np.sort(size, axis=1)[:, 15:16]) * (level > _speech_level(total) * _QUIET)
    keyed = np.flatnonzero(_has_key(strong))
    if np.count_nonzero(strong) < MIN_FRAMES or not len(keyed):
        return None
    key_sizes = size[keyed[:, None] + _KEY_OFFSETS, np.arange(32)]
    margin = np.sort(key_sizes, axis=1)[:, UNSURE_BITS : UNSURE_BITS + 4].sum(axis=1)
    probes = _surest(margin * np.minimum(level[keyed], level[keyed + _KEY_SPAN]) ** 0.25)
    unsure = np.argsort(key_sizes[probes], axis=1)[:, :UNSURE_BITS]
    return Fingerprint(_pack(change > 0), strong, keyed[probes].astype(np.int32), unsure.astype(np.uint8))


def keys_at(signs: Bits, frames: NDArray[np.integer]) -> Bits:
    keys = np.zeros(len(frames), np.uint32)
    for offset, mask in _KEY_MASKS.items():
        keys |= signs[frames + offset] & mask
    return keys


def keyed_frames(clip: Fingerprint) -> NDArray[np.intp]:
    return np.flatnonzero(_has_key(clip.strong))


def _has_key(strong: Bits) -> NDArray[np.bool_]:
    """Whether all the frames that a key is taken from hold sound."""
    count = len(strong) - _KEY_SPAN
    return np.asarray(np.logical_and.reduce([strong[offset : offset + count] for offset in _KEY_MASKS]))


def _band_energy(samples: Samples) -> NDArray[np.float32]:
    import scipy.fft  # slow to load, and not needed where the cache has every fingerprint

    padded = np.pad(soxr.resample(samples, SAMPLE_RATE, _RATE, "LQ"), _WINDOW // 2)
    frames = sliding_window_view(padded, _WINDOW)[::_HOP]
    blocks = []
    for start in range(0, len(frames), _BLOCK_FRAMES):
        spectrum = scipy.fft.rfft(frames[start : start + _BLOCK_FRAMES] * _TAPER)[:, _BINS]
        power = spectrum.real**2 + spectrum.imag**2
        blocks.append(power.reshape(len(power), _BANDS, -1) @ _BAND)
    return np.concatenate(blocks)


def _speech_level(total: NDArray[np.float32]) -> float:
    """The loud end of the frames, past a click or two however much of the clip is silence."""
    rank = len(total) - 1 - min(len(total) // 10, FRAMES_PER_S)
    return float(np.partition(total, rank)[rank])


def _pack(flags: NDArray[np.bool_]) -> Bits:
    return np.packbits(flags, axis=1, bitorder="little").view("<u4").ravel()


def _surest(margin: NDArray[np.float32]) -> NDArray[np.intp]:
    """In each of a number of equal runs, the position of the key whose bits are least likely to flip."""
    run = max(1, min(len(margin) // _PROBES, _FRAMES_PER_PROBE))
    runs = margin[: len(margin) // run * run].reshape(-1, run)
    chosen: NDArray[np.intp] = np.arange(len(runs)) * run + runs.argmax(axis=1)
    return chosen
