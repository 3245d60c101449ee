"""Every way to read a callsign out of a transcript, with its odds, before any aircraft is considered.

Digits are never merged greedily: "six ten two miles" is read as 6, 610 and 6102, and the words around each
reading set its odds against being a heading, a runway or some other number.
"""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from v2tatc_data.linking import vocabulary
from v2tatc_data.linking.surroundings import (
    DOUBT,
    LAST,
    LEFT_OVER,
    comes_last,
    is_aside,
    odds_after,
    odds_at_edge,
    odds_of_ending,
    odds_of_place,
    odds_of_shape,
)
from v2tatc_data.linking.tokens import DIGITS, HOMOPHONE, LETTERS, MAGNITUDE, NUMBERS, REPEAT, TENS, Token, tokenise

_MISFIT = 0.3  # a quantity was announced, but this is not one
_BRIDGE = 0.02  # a stray word inside the number
_INSIDE = {"": 1.0, ",": 0.5, "point": 0.1}
_STOP_INSIDE = 0.02
_MEGAHERTZ = frozenset(map(str, range(108, 137)))
_SHORTENED = frozenset(map(str, range(18, 37)))  # before a point: a frequency without its 1, or an altimeter
_SHORTENED_INSIDE = 3e-4  # only an operator's name makes it a flight number
_ASIDE = 1e-4
# Readings below these odds are not worth their time.
_NEGLIGIBLE_START = 2e-3
_NEGLIGIBLE = 3e-5
_NEGLIGIBLE_UNNAMED = 2e-3
_OUTWEIGHED = 1e-4
_LONGEST = 7

Phrases = tuple[tuple[str, float], ...]


class Reading(NamedTuple):
    """`names` holds the phrases that may be the name, with their shares. The span is that of the characters."""

    characters: str
    odds: float
    names: Phrases
    initials: str
    start: int
    end: int


class Run(NamedTuple):
    """Digits and letters in a row. `weight` is small where they cannot be the aircraft spoken to."""

    readings: list[Reading]
    weight: float


def read_runs(text: str) -> list[Run]:
    tokens = tokenise(text)
    runs = []
    for first, stop in _spans(tokens):
        if _is_plainly_other(tokens, first, stop):
            continue
        openings = _openings(tokens, first, stop)
        if readings := [reading for at, opening in openings for reading in _from(tokens, first, at, opening)]:
            least = max([reading.odds for reading in readings]) * _OUTWEIGHED
            kept = [reading for reading in readings if reading.odds >= least]
            runs.append(Run(kept, _ASIDE if is_aside(tokens, first, stop) else 1.0))
    return runs


def _spans(tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
    """A run ends at a word, and at the end of a sentence."""
    first = None
    for at, token in enumerate(tokens):
        if first is not None and (not token.kind or token.mark not in vocabulary.WITHIN_SENTENCE):
            yield first, at
            first = None
        if first is None and token.kind:
            first = at
    if first is not None:
        yield first, len(tokens)


def _is_plainly_other(tokens: Sequence[Token], first: int, stop: int) -> bool:
    """Most runs are a lone "to", or a short amount between a word of phraseology and its unit."""
    if stop - first == 1 and tokens[first].kind == HOMOPHONE:
        return not (stop < len(tokens) and tokens[stop].word in vocabulary.CLOSERS)
    unit = tokens[stop - 1].kind == MAGNITUDE or (stop < len(tokens) and tokens[stop].word in vocabulary.UNITS)
    return (
        unit
        and stop - first <= 4
        and first > 0
        and tokens[first - 1].word in vocabulary.PHRASEOLOGY
        and tokens[first].kind not in LETTERS
    )


def _from(tokens: Sequence[Token], first: int, at: int, opening: float) -> Iterator[Reading]:
    """The readings that start at token `at` of the run that starts at `first`."""
    place, names = odds_of_place(tokens, at), None
    if at > first and opening <= LEFT_OVER and opening * place < _NEGLIGIBLE_START:
        return
    for last, characters, inside in _extend(tokens, at):
        odds = opening * inside * odds_of_ending(tokens, last) * odds_of_shape(characters)
        odds *= LAST if place < LAST and comes_last(tokens, last) else place
        if odds >= _NEGLIGIBLE:
            names = _names(tokens, at) if names is None else names
            if names or odds >= _NEGLIGIBLE_UNNAMED:
                yield Reading(characters, odds, names, _initials(tokens, first, at), tokens[at].start, tokens[last].end)


def _extend(tokens: Sequence[Token], at: int) -> Iterator[tuple[int, str, float]]:
    """Ever longer strings from `at`: the last token of each, its characters, and the cost of what it spans."""
    characters, cost, zeros, repeat = "", 1.0, 0, 1
    for index in range(at, len(tokens)):
        token = tokens[index]
        if index > at:
            if token.mark == "point" and characters in _MEGAHERTZ:
                return
            shortened = token.mark == "point" and characters in _SHORTENED
            cost *= _SHORTENED_INSIDE if shortened else _INSIDE.get(token.mark, _STOP_INSIDE)
        if not token.kind:
            if cost <= _BRIDGE or token.word in vocabulary.PHRASEOLOGY or len(characters) > 3:
                return
            cost, zeros = cost * _BRIDGE, 0
        elif token.kind == REPEAT:
            repeat = int(token.characters)
        else:
            # "Sixty" and "hundred" end in zeros that the next number fills.
            fills = token.kind in (DIGITS, TENS) and len(token.characters) <= zeros and repeat == 1
            if fills and token.characters != "0" and not token.mark:
                characters = characters[: -len(token.characters)]
            characters += token.characters * repeat
            zeros = len(token.characters) if token.kind == MAGNITUDE else int(token.kind == TENS)
            repeat = 1
            if len(characters) > _LONGEST:
                return
            if len(characters) > 1 or characters.isdigit():
                yield index, characters, cost


def _openings(tokens: Sequence[Token], first: int, stop: int) -> list[tuple[int, float]]:
    """Where in a run a callsign may start, and what the words before do to its odds."""
    pattern = vocabulary.QUANTITIES.get(tokens[first - 1].word) if first and not tokens[first].mark else None
    if pattern is None:
        openings = [(first, 1.0)]
    else:
        first += tokens[first].word == "to" and first + 1 < stop
        fits = [last + 1 for last, heard, cost in _extend(tokens, first) if cost == 1 and pattern.fullmatch(heard)]
        if not fits:
            openings = [(first, _MISFIT)]
        elif fits[-1] >= stop:
            return []
        elif tokens[fits[-1]].mark:
            openings = [(fits[-1], 1.0)]
        else:
            openings = [(first, _MISFIT * LEFT_OVER), (fits[-1], DOUBT)]
    openings += [(at, odds_after(tokens[at - 1], tokens[at])) for at in range(openings[-1][0] + 1, stop)]
    return [
        (at, odds * odds_at_edge(tokens[at]))
        for at, odds in openings
        if tokens[at].mark != "point" and tokens[at].kind != MAGNITUDE
    ]


def _names(tokens: Sequence[Token], at: int) -> Phrases:
    """The last one, two and three words before a reading, and the same with a stray word between."""
    if at > 1 and tokens[at - 1].word in vocabulary.CORRECTIONS:  # "United 1534, correction, 1535"
        at -= 1
        while at and tokens[at - 1].kind in NUMBERS:
            at -= 1
    return _phrases(tuple([token.word for token in tokens[max(at - 3, 0) : at]])) if at else ()


@lru_cache(maxsize=1 << 15)
def _phrases(before: tuple[str, ...]) -> Phrases:
    phrases = [(before[-length:], 1.0) for length in range(1, len(before) + 1)]
    stray = 1.0 if before[-1] in ("flight", "airlines", "airways") else _BRIDGE
    phrases += [(before[-length:-1], stray) for length in range(2, len(before) + 1)]
    return tuple((" ".join(phrase), share) for phrase, share in phrases if _may_be_name(phrase))


def _may_be_name(phrase: tuple[str, ...]) -> bool:
    return not vocabulary.NOT_A_NAME.issuperset(phrase) and not any(map(str.isdigit, phrase))


def _initials(tokens: Sequence[Token], first: int, at: int) -> str:
    start = at
    while start > max(first, at - _LONGEST) and tokens[start - 1].kind in LETTERS:
        start -= 1
    return "".join(token.characters for token in tokens[start:at])
