"""Which clips hold the same audio, found by look-up rather than by comparing every two."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from v2tatc_data.quality.audit.fingerprint import (
    FRAMES_PER_S,
    MIN_FRAMES,
    UNSURE_BITS,
    Bits,
    Fingerprint,
    keyed_frames,
    keys_at,
)

Indices = NDArray[np.int64]

# On real radio, copies disagree in under 8% of their strong bits, and distinct clips in over 20%. Short clips agree
# more by chance, so they are held to less.
_EVIDENCE_FRAMES = (MIN_FRAMES, FRAMES_PER_S)
_MAX_DISAGREEMENT = (0.05, 0.11)
_ENOUGH_FRAMES = 3 * FRAMES_PER_S  # a shared stretch counts from this length, or from half of the shorter clip
_GLANCES = {8: 0.3, 48: 0.16}  # so many frames, disagreeing by more than this, rule out a chance hit cheaply
_HITS_PER_KEY = 8  # keeps a sound repeated in thousands of clips from costing their square
_CLIPS_PER_BATCH = 128
_KEYS_PER_BATCH = 1 << 20
_FLIPS = ((np.arange(1 << UNSURE_BITS)[:, None] >> np.arange(UNSURE_BITS)) & 1).astype(np.uint32)


@dataclass(frozen=True)
class _Index:
    """All clips' frames end to end, and those that have a key sorted by it."""

    signs: Bits
    strong: Bits
    starts: Indices
    keys: Bits
    frames: Bits
    sieve: NDArray[np.uint8]
    """A bit for each ending of a key, set where some key has it. Most keys that are asked for stop here."""


def find_copies(prints: Sequence[Fingerprint], sides: Sequence[int]) -> list[tuple[int, int]]:
    """Pairs of positions in `prints` that are on different sides and share audio. Each such clip is in a pair."""
    if len(set(sides)) < 2:
        return []
    order = np.argsort(sides, kind="stable")
    ordered, side = [prints[i] for i in order], np.asarray(sides)[order]
    index = _index(ordered)
    found: set[tuple[int, int]] = set()
    for first in range(0, len(ordered), _CLIPS_PER_BATCH):
        for a, b, shift in _candidates(index, ordered, side, first):
            pair = (min(a, b), max(a, b))
            if pair not in found and any(_same(ordered[a], ordered[b], shift + step) for step in (0, -1, 1)):
                found.add(pair)
    return sorted((int(order[a]), int(order[b])) for a, b in found)


def _index(prints: Sequence[Fingerprint]) -> _Index:
    starts = np.cumsum([0, *(len(each.signs) for each in prints)])
    entries, filled = np.empty((starts[-1], 2), "<u4"), 0
    for start, clip in zip(starts, prints, strict=False):
        frames = keyed_frames(clip)
        entries[filled : filled + len(frames)] = np.column_stack([frames + start, keys_at(clip.signs, frames)])
        filled += len(frames)
    entries[:filled].view("<u8").ravel().sort()
    places, keys = entries[:filled, 0].copy(), entries[:filled, 1].copy()
    del entries
    signs = np.concatenate([each.signs for each in prints])
    strong = np.concatenate([each.strong for each in prints])
    sieve = np.zeros(1 << min(filled.bit_length(), 29), np.uint8)  # 29 bits for the byte and 3 in it are a whole key
    for first in range(0, filled, _KEYS_PER_BATCH):
        np.bitwise_or.at(sieve, *_in_sieve(sieve, keys[first : first + _KEYS_PER_BATCH]))
    return _Index(signs, strong, starts, keys, places, sieve)


def _in_sieve(sieve: NDArray[np.uint8], keys: Bits) -> tuple[NDArray[np.integer], NDArray[np.integer]]:
    """Each key's byte, and its bit in that byte."""
    return (keys >> 3) & np.uint32(len(sieve) - 1), np.uint8(1) << (keys.astype(np.uint8) & 7)


def _candidates(index: _Index, prints: Sequence[Fingerprint], side: Indices, first: int) -> Iterator[list[int]]:
    """For one batch of clips: the clip, another that may hold its audio, and by how many frames that is shifted."""
    batch = prints[first : first + _CLIPS_PER_BATCH]
    probes = np.concatenate([each.probes + index.starts[first + n] for n, each in enumerate(batch)])
    here, there = _look_up(index, probes, np.concatenate([each.unsure for each in batch]))
    a, b = (np.searchsorted(index.starts, frames, "right") - 1 for frames in (here, there))
    hits = np.column_stack([a, b, (there - index.starts[b]) - (here - index.starts[a])])[side[a] != side[b]]
    for frames in _GLANCES:
        hits = hits[_glance(index, hits, frames)]
    yield from np.unique(hits, axis=0).tolist()


def _look_up(index: _Index, probes: Indices, unsure: NDArray[np.uint8]) -> tuple[Indices, Indices]:
    """The frames whose key equals a probe's, whichever way its unsure bits fall."""
    variants = (keys_at(index.signs, probes)[:, None] ^ ((np.uint32(1) << unsure) @ _FLIPS.T)).ravel()
    byte, bit = _in_sieve(index.sieve, variants)
    likely = np.flatnonzero((index.sieve.take(byte) & bit) > 0)
    asked = np.empty((len(likely), 2), "<u4")
    asked[:, 0], asked[:, 1] = probes[likely // len(_FLIPS)], variants[likely]
    asked.view("<u8").ravel().sort()  # searching in order stays in the processor's cache
    here, keys = asked.T
    low = np.searchsorted(index.keys, keys)
    hit = index.keys.take(low, mode="clip") == keys
    here, low = here[hit], low[hit]
    size = np.searchsorted(index.keys, keys[hit], "right") - low
    # Of a crowded key take a spread with both ends: frames are in the order of sides, so another side is among them.
    taken = np.minimum(size, _HITS_PER_KEY)
    which = np.repeat(np.arange(len(low)), taken)
    nth = np.arange(len(which)) - (np.cumsum(taken) - taken)[which]
    entry = low[which] + nth * (size[which] - 1) // np.maximum(taken[which] - 1, 1)
    return here[which].astype(np.int64), index.frames[entry].astype(np.int64)


def _glance(index: _Index, hits: Indices, frames: int) -> NDArray[np.bool_]:
    """Whether each hit may be a copy, going by a few frames spread over what its two clips have in common."""
    a, b, shift = hits.T
    from_a, from_b = index.starts[a], index.starts[b]
    start = np.maximum(0, -shift)
    length = np.minimum(index.starts[a + 1] - from_a, index.starts[b + 1] - from_b - shift) - start
    spread = start[:, None] + length[:, None] * (2 * np.arange(frames) + 1) // (2 * frames)
    in_a, in_b = spread + from_a[:, None], spread + (from_b + shift)[:, None]
    both = index.strong[in_a] & index.strong[in_b]
    differing = np.bitwise_count((index.signs[in_a] ^ index.signs[in_b]) & both).sum(axis=1)
    return np.asarray(differing <= _GLANCES[frames] * np.bitwise_count(both).sum(axis=1))


def _same(a: Fingerprint, b: Fingerprint, shift: int) -> bool:
    """Whether all that the clips have in common at this shift is the same sound, and it is enough to matter."""
    start, end = max(0, -shift), min(len(a.signs), len(b.signs) - shift)
    if end - start < MIN_FRAMES:
        return False
    in_a, in_b = slice(start, end), slice(start + shift, end + shift)
    both = a.strong[in_a] & b.strong[in_b]
    frames = np.count_nonzero(both)
    shorter = min(np.count_nonzero(a.strong), np.count_nonzero(b.strong))
    if frames < max(MIN_FRAMES, min(shorter / 2, _ENOUGH_FRAMES)):
        return False
    # Frame by frame: where the sounds differ fewer bits are strong in both, and those frames must weigh no less.
    differing = np.bitwise_count((a.signs[in_a] ^ b.signs[in_b]) & both) / np.maximum(np.bitwise_count(both), 1)
    return bool(differing.sum() / frames <= np.interp(frames, _EVIDENCE_FRAMES, _MAX_DISAGREEMENT))
