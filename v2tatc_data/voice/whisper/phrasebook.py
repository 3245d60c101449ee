"""A mild liking for the words of the trade, which settles what the audio leaves open.

All numbers count alike, and it knows no operator: a garbled name that became "United" would mislead the linker.
"""

import re
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from v2tatc_data.phraseology.words import DIGITS, LETTER_NAMES, MAGNITUDES, TEENS, TENS

# Nats for a known word: alone, after the word that it follows in a phrase, and after two.
# Whisper is surer than this of what it hears clearly. Half as much again gains nothing on real calls.
_BONUSES = (0.5, 2.0, 3.0)
_NUMBER_GOES_ON = 0.25  # or a number in one token would beat the right one in three
_NUMBER = "N"
_NUMBER_WORDS = frozenset([*DIGITS, *TEENS, *TENS, *MAGNITUDES])
_PARTS = re.compile(r"(\d+)|([^\W\d]+|')|\W")

Words = tuple[str, ...]


class Wording(NamedTuple):
    """A text's whole words with what they earned, and a last word that may go on. A run of numbers is one word."""

    before: Words = ()
    word: str = ""
    earned: float = 0.0

    def plus(self, piece: str) -> "Wording":
        wording = self
        for digits, letters in _PARTS.findall(piece.lower()):
            if wording.word and not (digits if wording.word.isdigit() else letters):
                wording = wording.ended()
            wording = Wording(wording.before, wording.word + (digits or letters), wording.earned)
        return wording

    def ended(self) -> "Wording":
        """A pair of words earns once, or the bonus would feed Whisper's loops."""
        before, word = self.before, _kind(self.word)
        if not word:
            return self
        if (*before[-1:], word) == (_NUMBER, _NUMBER):
            return Wording(before, "", self.earned + _NUMBER_GOES_ON)
        again = any(pair == (before[-1], word) for pair in pairwise(before))
        return Wording((*before, word), "", self.earned + (0 if again else _bonus(before, f"{word} ")))

    @property
    def bonus(self) -> float:
        """A word that is begun has its share, or it would leave the beams before it is done."""
        if _kind(self.word) == _NUMBER:
            return self.ended().earned
        return self.earned + _bonus(self.before, self.word)


def _kind(word: str) -> str:
    return _NUMBER if word.isdigit() or word in _NUMBER_WORDS else word


def _bonus(before: Words, begun: str) -> float:
    table = _table()
    return max(table.get((known, begun), 0.0) for known in ((), before[-1:], before[-2:]))


@cache
def _table() -> dict[tuple[Words, str], float]:
    """By the words before and the start of a word. A whole word ends with a space."""
    table: dict[tuple[Words, str], float] = {}
    for words in _phrases():
        for at, word in enumerate(words):
            for known, bonus in enumerate(_BONUSES[: at + 1]):
                for end in range(1, len(word) + 2):
                    key = (words[at - known : at], f"{word} "[:end])
                    table[key] = max(table.get(key, 0.0), bonus * min(end / len(word), 1))
    return table


def _phrases() -> list[Words]:
    lines = Path(__file__).with_name("phrases.txt").read_text(encoding="utf-8").splitlines()
    phrases = [*(line for line in lines if not line.startswith("#")), *LETTER_NAMES.values()]
    return [tuple(word if word == _NUMBER else _kind(word.lower()) for word in each.split()) for each in phrases]
