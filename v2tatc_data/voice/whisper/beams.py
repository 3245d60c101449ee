"""The beam search for one clip's text."""

import re
from collections.abc import Generator, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from v2tatc_data.voice.whisper.cleaning import ends_in_loop
from v2tatc_data.voice.whisper.decoder import Step, run_on
from v2tatc_data.voice.whisper.features import Floats
from v2tatc_data.voice.whisper.line import Line
from v2tatc_data.voice.whisper.pace import Pace
from v2tatc_data.voice.whisper.phrasebook import Wording
from v2tatc_data.voice.whisper.records import Opening
from v2tatc_data.voice.whisper.vocabulary import Vocabulary

_TOKENS_TRIED = 12
_TOKENS_PAST = 3  # attention strays for a token or two, and comes back
# In nats.
_GAP, _GAP_PER_BEAM = 1.75, 0.25  # behind the best text, at which one is given up
_REACH = 6.0  # behind the likeliest token, past which no bonus can save one
_CATCH_UP = 1.0  # what an open text may yet gain on a closed one
_CUT = 1.0  # the price of closing a text that would have gone on into the next clip
_ASTRAY = 30.0  # the price of looping or outrunning speech, so that any other text wins
# In frames.
_LAST_WORD = 40  # a timestamp this near the clip's end has reached it
_SHORTEST_SENTENCE = 10
_NOT_LETTERS = re.compile(r"\W+")

Asked = tuple[Step, list[int]]
"""A step, and those of its tokens after which the log probabilities of the next are wanted."""


class Text(NamedTuple):
    """`unread` tokens follow the place `last`; a closed text has none. Each of `tokens` was chosen at one of `places`.

    `since` is the frame of its last timestamp. While its attention is past the clip, `inside` is the text as it stood.
    """

    last: int
    unread: tuple[int, ...]
    since: int
    pace: Pace
    score: float = 0.0
    tokens: tuple[int, ...] = ()
    places: tuple[int, ...] = ()
    log_probabilities: tuple[float, ...] = ()
    wording: Wording = Wording()
    inside: "Text | None" = None

    def first(self, count: int) -> "Text":
        """Closed before the token at `count`."""
        kept = self.tokens[:count], self.places[:count], self.log_probabilities[:count]
        return Text((*self.places, self.last)[count], (), self.since, self.pace, self.score, *kept)


class Beams:
    """Without timestamps there is one beam, which takes the likeliest token."""

    def __init__(self, line: Line, vocabulary: Vocabulary, opening: Opening, frames: range) -> None:
        self._line, self._vocabulary, self._opening, self._frames = line, vocabulary, opening, frames
        self._end, self._zero = vocabulary.special.eot, vocabulary.special.timestamp_begin

    def search(self, lead: tuple[int, ...], limit: int) -> Generator[Asked, Floats, Text]:
        """The best text after `lead`, of at most `limit` tokens."""
        beams = [Text(self._line.length - 1, lead, self._frames.start, Pace(self._frames, self._frames.start))]
        best, deepest = beams[0]._replace(score=-np.inf), self._line.length + len(lead) + limit
        while beams:
            step = run_on(self._line, [(text.last, text.unread) for text in beams])
            asked = [end - 1 for end in accumulate(len(text.unread) for text in beams)]
            beams = [text._replace(last=self._line.length + at) for text, at in zip(beams, asked, strict=True)]
            rows = yield step, asked
            options = [option for text, row in zip(beams, rows, strict=True) for option in self._options(text, row)]
            beams, best = self._prune(sorted(options, key=lambda text: -text.score), best, deepest)
        return best

    def _prune(self, options: Sequence[Text], best: Text, deepest: int) -> tuple[list[Text], Text]:
        """The texts to go on with, and the best that is finished."""
        beams: dict[object, Text] = {}
        gap = _GAP + _GAP_PER_BEAM * self._opening.beams
        for text in options if self._opening.timed else options[:1]:
            if len(beams) == self._opening.beams or text.score < max(options[0].score - gap, best.score - _CATCH_UP):
                break
            if text.unread and not ends_in_loop(text.tokens) and self._line.depth(text.last) + 1 < deepest:
                beams.setdefault(self._spelling(text), text)
            elif (score := text.score - _ASTRAY * bool(text.unread)) > best.score:
                best = text._replace(score=score)
        return list(beams.values()), best

    def _spelling(self, text: Text) -> object:
        """Texts that differ only in case and punctuation would fill the beams with one reading."""
        written = "".join(map(self._vocabulary.piece, text.tokens)).lower()
        return _NOT_LETTERS.sub("", written), written[-1:].isalnum(), text.unread[-1] > self._end

    def _options(self, text: Text, row: Floats) -> list[Text]:
        """The likely ways to go on: with a token, with a new sentence inside the clip, or not at all."""
        words = row[: self._end]
        words[self._vocabulary.unspoken] = -np.inf
        if text.unread[-1] > self._end:
            words[self._vocabulary.wordless] = -np.inf
            return self._with_tokens(text, words)
        if not self._opening.timed:
            return [text._replace(unread=(), score=text.score + float(row[self._end])), *self._with_tokens(text, words)]
        in_clip = self._line.focus[text.last].is_before(self._frames.stop)
        text = text._replace(inside=None if in_clip else text.inside or text)
        if text.inside and len(text.tokens) - len(text.inside.tokens) >= _TOKENS_PAST:
            return [self._cut(text, text.inside)]
        return self._with_timestamps(text, row) + self._with_tokens(text, words)

    def _with_tokens(self, text: Text, words: Floats) -> list[Text]:
        likely = np.flatnonzero(words >= words.max() - _REACH)
        glance = self._line.focus[text.last]
        pace, price = text.pace.after(glance) if self._opening.timed else (text.pace, 0)
        options, places, base = [], (*text.places, text.last), text.score - text.wording.bonus - price
        likely = likely[np.argsort(-words[likely], kind="stable")[:_TOKENS_TRIED]]
        for token, log in zip(likely.tolist(), words[likely].tolist(), strict=True):
            wording = text.wording.plus(self._vocabulary.piece(token)) if self._opening.phrases else text.wording
            longer = (*text.tokens, token), places, (*text.log_probabilities, log), wording, text.inside
            options.append(Text(text.last, (token,), text.since, pace, base + log + wording.bonus, *longer))
        return options

    def _with_timestamps(self, text: Text, row: Floats) -> list[Text]:
        soonest = text.since + _SHORTEST_SENTENCE
        early, late = np.split(row[self._zero + soonest :], [max(self._frames.stop - _LAST_WORD - soonest, 0)])
        closed = self._closed(text, _log_sum(np.append(late, row[self._end])))
        if not len(early):
            return [closed]
        since = soonest + int(early.argmax())
        return [
            closed,
            text._replace(unread=(self._zero + since,) * 2, since=since, score=text.score + _log_sum(early)),
        ]

    def _closed(self, text: Text, log_probability: float) -> Text:
        unfinished = text.wording.bonus - text.wording.ended().earned
        return text._replace(unread=(), score=text.score + log_probability - unfinished - text.pace.unheard)

    def _cut(self, text: Text, inside: Text) -> Text:
        """A word that is begun inside the clip and ends past it is the next clip's."""
        kept = len(inside.tokens)
        while kept and self._vocabulary.piece(text.tokens[kept])[:1].isalnum():
            kept -= 1
        return text.first(kept)._replace(score=self._closed(inside, -_CUT).score, pace=inside.pace)


def _log_sum(logs: Floats) -> float:
    top = float(logs.max())
    return top + float(np.log(np.exp(logs - top).sum()))
