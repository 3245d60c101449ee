"""The errors of each row: in words, in characters, in its callsign and in its numbers."""

import re
from collections.abc import Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from rapidfuzz.distance import Levenshtein

from v2tatc_data.phraseology.callsigns import find_callsign
from v2tatc_data.phraseology.line import Span, to_line
from v2tatc_data.phraseology.normalize import normal_tokens, to_words
from v2tatc_data.phraseology.telephony import Telephony
from v2tatc_data.phraseology.words import DIGIT_NAMES, LETTER_NAMES, WEIGHT_CLASSES
from v2tatc_data.quality.intervals import Floats

_SPACES = re.compile(r"\s\s+| ")  # as jiwer parts words, so that the raw rates are its own
_NUMERALS = frozenset({*DIGIT_NAMES, "decimal"})
_CHARACTERS = _NUMERALS | set(LETTER_NAMES.values())


class Counts(NamedTuple):
    """The columns of `count_errors`."""

    word_errors: float
    words: float
    character_errors: float
    characters: float
    raw_word_errors: float
    raw_words: float
    raw_character_errors: float
    raw_characters: float
    substitutions: float
    deletions: float
    insertions: float
    right_callsigns: float
    callsigns: float
    right_numbers: float
    numbers: float


class _Reference(NamedTuple):
    words: list[str]
    callsigns: list[Span]
    numbers: list[Span]


def count_errors(references: Sequence[str], hypotheses: Sequence[str], telephony: Telephony, normalize: bool) -> Floats:
    """One row of `Counts` for each pair. Callsigns and numbers are always judged on normalised text."""
    counts = np.zeros((len(references), len(Counts._fields)))
    for row, (said, heard) in enumerate(zip(references, hypotheses, strict=True)):
        counts[row] = _count(said, heard, telephony, normalize)
    return counts


def _count(reference: str, hypothesis: str, telephony: Telephony, normalize: bool) -> Counts:
    said, callsigns, numbers = _read_reference(reference, telephony)
    heard = said if hypothesis == reference else to_words(normal_tokens(hypothesis, telephony))
    raw_said, raw_heard = (_as_written(text) for text in (reference, hypothesis))
    alignment = Levenshtein.opcodes(said, heard).as_list()
    raw = Levenshtein.distance(raw_said, raw_heard), len(raw_said), *_characters(reference, hypothesis)
    edits = _edits(alignment if normalize else Levenshtein.opcodes(raw_said, raw_heard).as_list())
    shifts = {(start, end): heard_start - start for tag, start, end, heard_start, _ in alignment if tag == "equal"}
    return Counts._make(
        (
            *((sum(edits), len(said), *_characters(" ".join(said), " ".join(heard))) if normalize else raw),
            *raw,
            *edits,
            sum(_is_right(span, said, heard, shifts, _CHARACTERS) for span in callsigns),
            len(callsigns),
            sum(_is_right(span, said, heard, shifts, _NUMERALS) for span in numbers),
            len(numbers),
        )
    )


def _as_written(text: str) -> list[str]:
    return _SPACES.split(text) if (text := text.strip()) else []


def _read_reference(text: str, telephony: Telephony) -> _Reference:
    """The normalised words, and which of them are the callsign and each number."""
    tokens = normal_tokens(text, telephony)
    words, line = to_words(tokens), to_line(tokens)
    callsigns, numbers, place = [], [], 0
    if span := find_callsign(line, telephony):
        start, end = line.source(span)
        first = len(to_words([token for token in tokens if token.start < start]))
        own = [token for token in tokens if start <= token.start < end and token.text not in WEIGHT_CLASSES]
        callsigns.append((first, first + len(to_words(own))))
    for is_number, run in groupby(words, _NUMERALS.__contains__):
        length = len(list(run))
        numbers += [(place, place + length)] * is_number
        place += length
    return _Reference(words, callsigns, numbers)


def _edits(alignment: list[tuple[str, int, int, int, int]]) -> tuple[int, ...]:
    edits = {"replace": 0, "delete": 0, "insert": 0}
    for tag, start, end, heard_start, heard_end in alignment:
        if tag in edits:
            edits[tag] += max(end - start, heard_end - heard_start)
    return tuple(edits.values())


def _characters(reference: str, hypothesis: str) -> tuple[int, int]:
    """What jiwer's CER counts, without the cost of its alignments."""
    return Levenshtein.distance(reference.strip(), hypothesis.strip()), len(reference.strip())


def _is_right(span: Span, said: list[str], heard: list[str], shifts: dict[Span, int], parts: frozenset[str]) -> bool:
    """Whether the words were all heard in their place, with no further digit or letter attached.

    `shifts` holds each run of words that was heard rightly, and how much later it stands in `heard`.
    """
    start, end = span
    for (first, last), shift in shifts.items():
        if first <= start and end <= last:
            return not any(
                _is_among(heard, place + shift, parts) and not _is_among(said, place, parts)
                for place in (start - 1, end)
            )
    return False


def _is_among(words: list[str], place: int, parts: frozenset[str]) -> bool:
    return 0 <= place < len(words) and words[place] in parts
