"""The audio decodes, matches its times, and is neither silent nor clipped."""

import numpy as np
import pyarrow as pa

from v2tatc_data.quality.audit.corpus import Sound
from v2tatc_data.quality.audit.heard import hear_clips
from v2tatc_data.quality.validate.results import Rule, Tally
from v2tatc_data.recipe.checks import Checks
from v2tatc_data.voice.clips import TAIL_SAMPLES
from v2tatc_data.voice.records import SAMPLE_RATE, to_samples

_ROUNDING_SAMPLES = to_samples(0.002)  # each of the two times is rounded to a millisecond


def check_clips(rows: pa.Table, limits: Checks, tally: Tally, *, fingerprints: bool) -> list[Sound | None]:
    """Also gives each clip's sound, so that the check for leaks need not decode it again."""
    heard = hear_clips(rows, fingerprints=fingerprints)
    samples = np.array([clip.samples for clip in heard])
    ids, decoded = rows["id"], samples > 0
    start_ms, end_ms, first, last = (rows[n].to_numpy() for n in ("start_ms", "end_ms", "start_sample", "end_sample"))
    tail = samples - (end_ms - start_ms) * (SAMPLE_RATE // 1000)
    misfit = (samples != last - first) | (tail < -_ROUNDING_SAMPLES) | (tail > TAIL_SAMPLES + _ROUNDING_SAMPLES)
    tally.add(Rule("audio", "clips are not 16 kHz mono FLAC"), ~decoded, ids)
    tally.add(Rule("audio", "clips are not as long as their times say"), misfit | (end_ms <= start_ms), ids, decoded)
    silent = [clip.loudest_dbfs < limits.silence_dbfs for clip in heard]
    tally.add(Rule("silence", "clips are silent", limits.max_silent_share), silent, ids, decoded)
    clipped = [clip.clipped_share > limits.clipped_sample_share for clip in heard]
    tally.add(Rule("clipping", "clips are overloaded", limits.max_clipped_share), clipped, ids, decoded)
    return [clip.sound if fingerprints and clip.samples else None for clip in heard]
