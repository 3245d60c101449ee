"""Finds a window's text, clip by clip.

Left alone, Whisper skips whole calls, or runs ahead of the audio and says them twice. Where each clip begins and ends
is known here, so those timestamps are dictated to it, and a clip's text is closed once its attention has moved on.
"""

from collections.abc import Generator, Sequence
from itertools import pairwise

import numpy as np

from v2tatc_data.voice.whisper.alignment import Glance, token_edges
from v2tatc_data.voice.whisper.beams import Asked, Beams, Text
from v2tatc_data.voice.whisper.engine import Tick, token_limit
from v2tatc_data.voice.whisper.features import Floats
from v2tatc_data.voice.whisper.line import Line
from v2tatc_data.voice.whisper.packing import Window
from v2tatc_data.voice.whisper.records import Opening, Reading, joined
from v2tatc_data.voice.whisper.vocabulary import Vocabulary

_AROUND = 50  # frames on each side of a clip that the decoder hears one by one
_PLACES = 448  # the longest text that the decoder can hold


def read_window(
    line: Line, window: Window, opening: Opening, vocabulary: Vocabulary, tick: Tick
) -> Generator[Asked, Floats, list[Reading]]:
    """One reading for each clip. It is empty if its text was lost."""
    special, readings = vocabulary.special, list[Reading]()
    last = opened = len(opening.task) - 1
    for clip, (low, high) in zip(window.clips, pairwise(window.edges), strict=True):
        stamp = special.timestamp_begin + low if opening.timed else special.no_timestamps
        lead, carried = (*opening.task, stamp), False
        if readings:
            carried = opening.carries and line.start + line.depth(last) + 2 + token_limit(clip) < _PLACES
            line.settle(last if carried else opened)
            lead = (stamp, stamp) if carried else (stamp,)
        line.view.look_at(low - _AROUND, high + _AROUND)
        text = yield from Beams(line, vocabulary, opening, range(low, high)).search(lead, token_limit(clip))
        text = text.first(0) if text.pace.lost else text
        glances = [line.focus[place] for place in (*text.places, text.last)]
        late = _late_tokens(text, glances, low, vocabulary) if readings else 0
        if late and carried:
            tail = Reading(list(text.tokens[:late]), [0] * (late + 1), list(text.log_probabilities[:late]))
            readings[-1] = joined(readings[-1], tail)
        edges = token_edges(np.stack([glance.within(low, high) for glance in glances[late:]], axis=1))
        readings.append(Reading(list(text.tokens[late:]), edges, list(text.log_probabilities[late:])))
        last = text.last
        tick()
    return readings


def _late_tokens(text: Text, glances: Sequence[Glance], start: int, vocabulary: Vocabulary) -> int:
    """How many of the first tokens were heard in the clip before. A text that is carried had closed without them."""
    words = (at for at, token in enumerate(text.tokens) if vocabulary.starts_word(token))
    return next((at for at in words if not glances[at].is_before(start)), 0)
