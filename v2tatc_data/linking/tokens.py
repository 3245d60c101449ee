"""A transcript as words, each with the digits or letters that it may stand for."""

import re
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import Indel

from v2tatc_data.linking.sounds import sound_key
from v2tatc_data.linking.vocabulary import FILLERS, PHRASEOLOGY
from v2tatc_data.phraseology import words

MAX_CHARACTERS = 2000
"""Half a minute of speech is about 600 characters. What lies past this is a recogniser's loop, and is not read."""

# Whisper may write "thirty-six eighty-nine" as 36.89. Only an altimeter and a shortened frequency are said so.
_TWO_PAIRS = r"(?!(?:2[89]|3[01])\.|(?:1[89]|2\d|3[0-6])\.\d[0257])[0-9]{2}\.[0-9]{2}(?!\.?\d)"
_WORD = r"[xX][- ]?[rR]ay\b|[^\W\d_]+(?:'[^\W\d_]+)?"
_TOKEN = re.compile(rf"([.,;:?!]?)[^\w.,;:?!]*({_WORD}|{_TWO_PAIRS}|[0-9]+(?:,[05]00\b)?)")
_LETTER_KEYS = {sound_key(name): letter for name, letter in words.LETTERS.items()}
_LETTER_NAME = re.compile("|".join(sorted(words.LETTERS, key=len, reverse=True)))
_RUN_TOGETHER = re.compile(f"(?:{_LETTER_NAME.pattern}){{2,3}}")
_LIKE_A_LETTER = 0.8  # "Oskar" and "Serra" pass
_LONGEST_NUMBER = 4
_JOINED = str.maketrans("", "", "-,. ")
_VOWELS = frozenset("aeiouy")


# The kinds of token. They are plain integers because an enum's members cost a tenth of the scorer's time.
WORD, DIGITS, TENS, MAGNITUDE, REPEAT, HOMOPHONE, LETTER, INITIALS = range(8)
NUMBERS = (DIGITS, TENS, MAGNITUDE)
LETTERS = (LETTER, INITIALS)
"""A word of the spelling alphabet, and letters written as such."""


class Token(NamedTuple):
    """`mark` is the punctuation before the word, or a digit's "point" where it has a decimal point before it."""

    word: str
    kind: int
    characters: str
    mark: str
    start: int
    end: int


_MEANINGS = {
    **{word: (HOMOPHONE, str(value)) for word, value in words.DIGIT_HOMOPHONES.items()},
    **{word: (DIGITS, str(value)) for word, value in (words.DIGITS | words.TEENS).items()},
    **{word: (TENS, str(value)) for word, value in words.TENS.items()},
    **{word: (MAGNITUDE, str(value)[1:]) for word, value in words.MAGNITUDES.items()},
    **{word: (REPEAT, str(value)) for word, value in words.REPEATS.items()},
    **{word: (LETTER, letter) for word, letter in words.LETTERS.items()},
}


def tokenise(text: str) -> list[Token]:
    tokens: list[Token] = []
    # In a text that is all capitals, capitals do not mark spelled letters.
    shouted = text.isupper() and " " in text and not any(map(str.isdigit, text))
    for found in _TOKEN.finditer(text, 0, MAX_CHARACTERS):
        mark, written = found.groups()
        word, kind, characters = _meaning(written.lower() if shouted else written)
        start, end = found.span(2)
        if kind == DIGITS:
            if mark == "." and start == found.start() + 1 and tokens and tokens[-1].kind == DIGITS:
                mark = "point"
            if len(characters) > _LONGEST_NUMBER and "," not in written:  # two numbers run together
                tokens += [Token(c, kind, c, "" if i else mark, start + i, start + i + 1) for i, c in enumerate(word)]
                continue
        if word not in FILLERS:
            tokens.append(Token(word, kind, characters, mark, start, end))
    return tokens


@lru_cache(maxsize=1 << 15)
def _meaning(written: str) -> tuple[str, int, str]:
    word = written.lower().translate(_JOINED)
    if word[0] in "0123456789":
        return word, DIGITS, word
    if word in _MEANINGS:
        return word, *_MEANINGS[word]
    if written != "A" and (word in PHRASEOLOGY or word in FILLERS or not word.isascii() or not word.isalpha()):
        return word, WORD, ""
    if len(word) <= 6 and (written.isupper() or len(word) == 1 or _VOWELS.isdisjoint(word)):
        return word, INITIALS, word.upper()
    if _RUN_TOGETHER.fullmatch(word):
        return word, LETTER, "".join(words.LETTERS[name] for name in _LETTER_NAME.findall(word))
    letter = process.extractOne(
        sound_key(word), _LETTER_KEYS.keys(), scorer=Indel.normalized_similarity, score_cutoff=_LIKE_A_LETTER
    )
    return (word, LETTER, _LETTER_KEYS[letter[0]]) if letter and len(word) > 3 else (word, WORD, "")
