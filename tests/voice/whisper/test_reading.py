import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from v2tatc_data.voice.whisper.alignment import token_edges
from v2tatc_data.voice.whisper.cleaning import is_sign_off, loop_end
from v2tatc_data.voice.whisper.reading import read_soundly
from v2tatc_data.voice.whisper.records import Opening, Reading
from v2tatc_data.voice.whisper.vocabulary import Vocabulary

FIRST, SECOND = Opening((1,), (0,)), Opening((), (0,))
CLIP, FRAMES = np.ones(64_000, np.float32), 200


class Scripted:
    """An engine that reads what it is told to, for failures that a real model does not show on demand."""

    def __init__(self, first, second):
        self.script, self.asked = {FIRST: first, SECOND: second}, []

    def read(self, windows, opening, tick):
        clips = [clip for window in windows for clip in window.clips]
        if clips and len(clips[0]) < len(CLIP):
            return [Reading([77], [0, len(clips[0]) // 320], [-0.5])]
        tokens, end = self.script[opening]
        self.asked += [opening] * len(clips)
        return [Reading(tokens, [*range(len(tokens)), end], [-0.5] * len(tokens)) for _ in clips]

    def score(self, clip, texts, opening):
        return [-9.0 * len(text) for text in texts]


@pytest.mark.parametrize(
    ("first", "second", "kept", "tries"),
    [
        (([1, 2, 3], FRAMES), ([4, 5, 6, 7], FRAMES), [1, 2, 3], 1),
        (([1, 2], 60), ([1, 2, 3, 4], FRAMES), [1, 2, 3, 4], 2),
        (([1, 2, 3], 60), ([9], FRAMES), [1, 2, 3, 77], 2),
        (([1] + [2, 3] * 9, FRAMES), ([1, 2, 3, 4], FRAMES), [1, 2, 3, 4], 2),
        (([1] + [2, 3] * 9, FRAMES), ([1] * 20, FRAMES), [1, 2, 3, 77], 2),
    ],
    ids=["sound", "stops early", "second is worse, so the rest is read", "loops", "both loop"],
)
def test_a_clip_is_read_again_only_if_its_text_went_astray(first, second, kept, tries):
    engine = Scripted(first, second)
    assert read_soundly(engine, [CLIP], [FIRST, SECOND])[0].tokens == kept
    assert len(engine.asked) == tries


def test_a_long_clip_whose_text_was_invented_is_read_again_from_a_little_later():
    class Unlucky(Scripted):
        def score(self, clip, texts, opening):
            return [-9.0 if text == [77] else -0.5 for text in texts]

    [reading] = read_soundly(Unlucky(([5], FRAMES), ([5], FRAMES)), [CLIP], [FIRST, SECOND])
    assert (reading.tokens, reading.edges) == ([77], [2, 199])


@given(st.integers(0, 9), st.integers(1, 20), st.integers(12, 20))
def test_a_loop_is_cut_after_its_first_turn(lead, length, turns):
    assert loop_end([*range(100, 100 + lead), *list(range(length)) * turns]) == lead + length


@pytest.mark.parametrize(
    ("text", "loops"),
    [
        ("Mayday, mayday, mayday, United 1", False),
        ("Pan-pan, pan-pan, pan-pan, Delta 2", False),
        ("climb 1-0-0-0-0, squawk zero zero zero zero", False),
        ("Hold short runway 4 left at Kilo. Hold short runway 4 left at Kilo.", False),
        ("Well, that's a" + " big," * 12, True),
        ("Roger." + " United 125 heavy, ILS 4 right." * 3, True),
    ],
)
def test_what_people_repeat_is_no_loop(ctranslate2_folder, text, loops):
    assert (loop_end(Vocabulary(ctranslate2_folder).special.encode(f" {text}")) is not None) is loops


def test_sign_offs_go_and_courtesies_stay():
    assert all(map(is_sign_off, ["Thanks for watching!", " you", "...", "", "Legendas pela comunidade Amara.org"]))
    assert not any(map(is_sign_off, ["Thank you.", "Bye-bye.", "Watching for traffic", "See you.", "43"]))


@given(st.lists(st.integers(2, 9), min_size=2, max_size=12))
def test_tokens_begin_where_their_attention_does(lengths):
    owner = np.repeat(range(len(lengths)), lengths)
    focus = (owner == np.arange(len(lengths))[:, None]) + np.float32(1e-4)
    assert token_edges(focus[None]) == np.cumsum([0, *lengths[:-1]]).tolist()
