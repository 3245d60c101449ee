"""The second pass: where a call has no sure aircraft, the likeliest callsigns are scored against its audio.

Nothing is prompted and no text changes. The recogniser only says how probable each callsign is as the opening words.
The best of a list wins even when the true one is missing, so it counts only if it also beats every callsign one
character off, present or not, and the number that the text gives.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from string import ascii_uppercase, digits
from typing import Protocol

import numpy as np

from v2tatc_data.linking.callsigns import PRIVATE, Callsign
from v2tatc_data.linking.cast import Cast
from v2tatc_data.linking.conversation import Beliefs, Conversation, Matrix
from v2tatc_data.linking.exchanges import to_all
from v2tatc_data.linking.mishearing import by_chance
from v2tatc_data.linking.turns import Turn
from v2tatc_data.phraseology.words import LETTER_NAMES

_SURE = 0.9
_REPLY = 0.6  # a turn this likely to go on from the last is a reply, whose callsign comes at the end if at all
_FEWEST_WORDS = 4
_CANDIDATES = 20
_MOST_CLIPS = 30  # for each recording; a half hour of Newark tower has 18
# A callsign's lift is its log-probability given the audio, less that of its number by chance. With whisper-small on
# Newark tower, one that was said had a lift of -8 or more, and the best of those that were not was mostly below -10.
_HEARD = -9.0
_UNHEARD = -12.0
_STANDS_OUT = 3.0  # over the other candidates
_TIE = 0.7  # Whisper favours round numbers by about this much
_MOST_WEIGHT = 3000.0
_LETTERS_TRIED = 5  # a spelled letter sounds like no other, so a few stand for all
_SEAMS = re.compile(r"(?<=\d)(?=\d\d\b)"), re.compile(r"(?<=\d)(?=\d)")  # 10-04 and 1-0-0-4
_STATION = re.compile(r"(?:\w+\W+){0,2}(?:tower|ground|approach|departure|center|centre|radar),\s*", re.IGNORECASE)


class Listener(Protocol):
    def score(self, transmission_id: str, texts: Sequence[str]) -> Sequence[float]:
        """The log-probability of each text as the start of what is said in the transmission."""
        ...


def in_doubt(turns: Sequence[Turn], rows: Sequence[int], talk: Conversation, beliefs: Beliefs, real: int) -> list[int]:
    """Those of `rows` that may begin with a callsign and have no sure aircraft. Past the limit, the longest stay."""
    doubtful = [
        row
        for row in rows
        if not (beliefs.found[row, talk.members < real] >= _SURE).any()
        and (row == 0 or talk.stay[row - 1] < _REPLY or turns[row].opens_with_callsign)
        and turns[row].call.text_source == "recognised"
        and turns[row].start_ms == turns[row].call.start_ms
        and len(turns[row].text.split()) >= _FEWEST_WORDS
        and not to_all(turns[row])
    ]
    return sorted(sorted(doubtful, key=lambda row: turns[row].start_ms - turns[row].end_ms)[:_MOST_CLIPS])


def listen(turn: Turn, likely: Matrix, cast: Cast, listener: Listener) -> None:
    """Add the audio's evidence to a turn. `likely` ranks the real aircraft for it."""
    real = [index for index in np.argsort(-likely, kind="stable")[:_CANDIDATES].tolist() if likely[index] > 0]
    if not real:
        return
    tried = real + cast.first_decoys(real)
    aircraft = [cast.roster.aircraft[index] for index in tried]
    scores = _score(turn, [[_written(callsign, cast)] for callsign in aircraft], listener)
    lift = scores - np.log([by_chance(callsign.forms[0]) for callsign in aircraft])
    # The real aircraft are judged among themselves, so that no decoy changes a link.
    best_real = int(lift[: len(real)].argmax())
    usual = np.logaddexp.reduce([_UNHEARD, *np.delete(lift[: len(real)], best_real)]) - np.log(len(real))
    for best in sorted({best_real, int(lift.argmax())}):
        if lift[best] >= max(_HEARD, usual + _STANDS_OUT) and _beats_rivals(turn, aircraft[best], cast, listener):
            turn.audio[tried[best]] = float(np.exp(min(lift[best] - usual, np.log(_MOST_WEIGHT))))


def _beats_rivals(turn: Turn, callsign: Callsign, cast: Cast, listener: Listener) -> bool:
    """Twins are tried whole and in the spelling that suits the callsign best. The text's number is tried in all."""
    by_spelling = _score(turn, [[text] for text in _spellings(_written(callsign, cast))], listener)
    kept = 0, int(by_spelling.argmax())
    twins = [[_spellings(_written(twin, cast))[at] for at in kept] for twin in _with_twins(callsign)]
    heard = [_spellings(_written(each, cast)) for each in _as_heard(callsign, turn)]
    own, *others = _score(turn, twins + heard, listener)
    return bool(own + _TIE >= max(others))


def _score(turn: Turn, spellings: Sequence[Sequence[str]], listener: Listener) -> Matrix:
    """Of each callsign, however it is spelled. A pilot's first call may name the station before it."""
    openings = ["", station[0]] if (station := _STATION.match(turn.text)) else [""]
    texts = [[opening + text for opening in openings for text in dict.fromkeys(own)] for own in spellings]
    scores = iter(listener.score(turn.call.id, list(chain.from_iterable(texts))))
    return np.array([np.logaddexp.reduce(list(islice(scores, len(own)))) for own in texts])


def _spellings(written: str) -> list[str]:
    """Whisper seldom writes "ten oh four" as 1004, so a twin that it writes whole would win."""
    return [written, *(seam.sub("-", written) for seam in _SEAMS)]


def _as_heard(callsign: Callsign, turn: Turn) -> list[Callsign]:
    """With each number that the text gives in place of its own, but for a shortening of that."""
    heard = (mention.heard.characters for mention in turn.callsigns)
    return [callsign._replace(forms=(each,)) for each in heard if not any(each in form for form in callsign.forms)]


def _written(callsign: Callsign, cast: Cast) -> str:
    """As Whisper writes a callsign: "Fraction 8 November Juliet"."""
    names = ("november",) if callsign.operator == PRIVATE else cast.telephony.names(callsign.operator)
    spelled = [LETTER_NAMES.get(part, part).title() for part in re.findall(r"\d+|[A-Z]", callsign.forms[0])]
    return " ".join([names[0].title() if names else callsign.operator, *spelled]).strip()


def _with_twins(callsign: Callsign) -> Iterator[Callsign]:
    yield callsign
    form = callsign.forms[0]
    for at, character in enumerate(form):
        others = digits[at == 0 :] if character.isdigit() else ascii_uppercase[:: 26 // _LETTERS_TRIED]
        for other in others.replace(character, ""):
            yield callsign._replace(forms=(form[:at] + other + form[at + 1 :],))
