from itertools import accumulate

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from v2tatc_data.voice.whisper.features import FRAME_SAMPLES, WINDOW_FRAMES, frames_in
from v2tatc_data.voice.whisper.packing import Window, pack, unpack
from v2tatc_data.voice.whisper.records import NOTHING, Opening, Reading
from v2tatc_data.voice.whisper.together import read_together


def silence(frames):
    return np.zeros(frames * FRAME_SAMPLES, np.float32)


def each_a_word(tokens):
    return list(range(len(tokens) + 1))


@given(st.lists(st.integers(1, WINDOW_FRAMES * FRAME_SAMPLES), max_size=8))
def test_every_clip_lies_whole_and_in_order_at_its_edges(lengths):
    clips = [np.full(length, number, np.float32) for number, length in enumerate(lengths, 1)]
    windows = pack(clips)
    assert [id(clip) for window in windows for clip in window.clips] == list(map(id, clips))
    for window in windows:
        assert len(window.samples) == window.edges[-1] * FRAME_SAMPLES <= WINDOW_FRAMES * FRAME_SAMPLES
        for clip, edge in zip(window.clips, window.edges, strict=False):
            assert np.array_equal(window.samples[edge * FRAME_SAMPLES :][: len(clip)], clip)


@given(st.lists(st.integers(0, 5), min_size=1, max_size=6).filter(any))
def test_words_go_back_to_their_clips_though_each_holds_the_pause_before_it(counts):
    window = Window(tuple(silence(20 * count + 30) for count in counts))
    ends = [low + 35 + 20 * at for low, count in zip(window.edges, counts, strict=False) for at in range(count)]
    reading = Reading(list(range(len(ends))), [0, *ends], [-0.1] * len(ends))
    readings = unpack(window, reading, each_a_word)
    assert [each.tokens for each in readings] == [
        list(range(last - count, last)) for count, last in zip(counts, accumulate(counts), strict=True)
    ]
    assert all(0 <= edge <= 20 * n + 30 for each, n in zip(readings, counts, strict=True) for edge in each.edges)


def test_a_loop_is_not_spread_over_the_next_calls():
    reading = Reading([7, 8, 9] * 6, list(range(0, 190, 10)), [-0.1] * 18)
    assert unpack(Window((silence(90), silence(90))), reading, each_a_word) == [NOTHING] * 2


class Scripted:
    """Gives (tokens, frames left unread, log probability): one among neighbours, and one to a clip on its own."""

    def __init__(self, together, alone):
        self.script = {True: together, False: alone}

    def read(self, windows, opening, tick):
        tokens, left, each = self.script[opening.timed]
        clips = [clip for window in windows for clip in window.clips]
        return [Reading(tokens, [*range(len(tokens)), frames_in(clip) - left], [each] * len(tokens)) for clip in clips]

    def score(self, clip, texts, opening):
        return [-9.0 * len(text) for text in texts]


@pytest.mark.parametrize(
    ("together", "alone", "kept"),
    [
        (([1, 2], 0, -0.5), ([3, 4, 5], 0, -0.5), [1, 2]),
        (([], 0, 0), ([3, 4, 5], 0, -0.5), [3, 4, 5]),
        (([1, 2] * 8, 0, -0.5), ([3], 0, -0.5), [3]),
        (([1, 2, 6], 55, -0.5), ([3], 0, -0.5), [3]),
        (([1, 2, 6], 55, -0.5), ([], 0, 0), [1, 2, 6]),
        (([1, 2], 0, -2), ([3], 0, -0.5), [1, 2]),
        (([1, 2], 0, -2), ([], 0, 0), []),
    ],
    ids=["sound", "lost", "loops", "stops early", "nothing better", "unsure", "unsure and not heard alone"],
)
def test_a_call_in_doubt_is_read_on_its_own(calls, together, alone, kept):
    [reading] = read_together(Scripted(together, alone), [calls[0].clip], Opening((), (0,), 3), [Opening((), (0,))])
    assert reading.tokens == kept
