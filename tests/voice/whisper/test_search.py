from functools import reduce
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from v2tatc_data.voice.whisper.alignment import Glance
from v2tatc_data.voice.whisper.line import Line
from v2tatc_data.voice.whisper.pace import Pace
from v2tatc_data.voice.whisper.phrasebook import Wording

CLIP = range(100, 300)


def bonus(*pieces):
    return reduce(Wording.plus, pieces, Wording()).ended().earned


@given(st.lists(st.integers(0, 60)))
def test_a_texts_bonus_does_not_depend_on_its_tokens(cuts):
    text = " United 2359, wind 3-5-0 at niner, runway 4L, cleared to land."
    edges = [0, *sorted(cuts), len(text)]
    assert bonus(*(text[a:b] for a, b in pairwise(edges))) == bonus(text) > 10


@given(st.integers(1, 9999), st.sampled_from(["United", "American", "Speedbird", "Brickyard"]))
def test_no_operator_or_number_is_favoured(number, operator):
    assert bonus(f" {operator} {number}, go around") == bonus(" Marmalade 400, go around")


def test_a_phrase_earns_more_than_its_words_and_other_speech_nothing():
    assert bonus(" cleared to land") > bonus(" land to cleared") > bonus(" purple elephants") == 0


def test_saying_a_phrase_over_and_over_earns_no_more():
    assert bonus(" cleared to land" * 5) == bonus(" cleared to land" * 2)


def follow(frames, shares=None):
    """The pace and the price of tokens that listen at these frames, with these shares of their attention."""
    pace, total = Pace(CLIP, CLIP.start), 0.0
    for frame, share in zip(frames, shares or [0.9] * len(frames), strict=True):
        weights = np.exp(-np.minimum(np.abs(np.arange(50, 350) - frame), 30), dtype=np.float32)
        pace, price = pace.after(Glance(50, (share * weights / weights.sum())[None]))
        total += price
    return pace, total + pace.unheard


def test_steady_speech_has_no_price():
    pace, price = follow(range(110, 290, 12))
    assert (price, pace.lost) == (0, False)


@pytest.mark.parametrize(
    "frames",
    [[110, 220, 240, 260, 280], [110, 130, 150, 170], [110, 135, 160, *[185] * 8, 210, 235, 260, 285]],
    ids=["skips", "stops early", "repeats"],
)
def test_a_text_that_parts_from_the_audio_has_a_price(frames):
    assert follow(frames)[1] > 5


def test_a_text_copied_from_elsewhere_is_lost():
    assert follow(range(110, 290, 15), [0.9] + [0.3] * 11)[0].lost


@given(st.lists(st.integers(0, 200), min_size=1, max_size=120), st.integers(0, 200))
def test_a_token_sees_its_own_text_alone_before_and_after_others_are_forgotten(choices, last):
    line, texts = Line(view=None), [[]]
    for token, choice in enumerate(choices):
        parent = choice % len(texts) - 1
        texts.append([*texts[parent + 1], token])
        [seen] = line.add([parent])
        assert line.remember(0, np.full((2, 1, 1, 1), token))[0, 0, seen, 0].tolist() == texts[-1]
    line.settle(last := last % len(choices))
    [seen] = line.add([line.length - 1])
    assert line.remember(0, np.full((2, 1, 1, 1), -1))[0, 0, seen, 0].tolist() == [*texts[last + 1], -1]
