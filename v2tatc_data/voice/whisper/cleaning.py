"""Finds what Whisper writes but nobody said."""

import re
from collections.abc import Sequence

# "Mayday, mayday, mayday" and "1-0-0-0-0" are said. A dozen tokens in four turns are not, nor a sentence in three.
_LOOP_TOKENS = 12
_SENTENCE_TOKENS = 7
_LONGEST_TURN = 40
# What ends the videos that Whisper learnt from, and so what it writes over tones and music.
_SIGN_OFF = re.compile(
    r"\b(for watching|subscribe|subtitles|captions by|transcri(bed|ption) by|next video|amara\.org|legendas? (pela|por)"
    r"|inscreva|untertitel|sous-titr\w+|subtítulos)\b|^\W*(you|music|beep|\w\*+)?\W*$",
    re.IGNORECASE,
)


def loop_end(tokens: Sequence[int]) -> int | None:
    """Where the first loop's first turn ends, or None if nothing loops."""
    return next(filter(None, (ends_in_loop(tokens[:end]) for end in range(len(tokens) + 1))), None)


def ends_in_loop(tokens: Sequence[int]) -> int | None:
    """Like `loop_end`, for a loop that the last token completes."""
    for length in range(1, min(_LONGEST_TURN, len(tokens) // 3) + 1):
        turns = 3 if length >= _SENTENCE_TOKENS else max(4, -(-_LOOP_TOKENS // length))
        start = len(tokens) - length * turns
        if start >= 0 and tokens[start:-length] == tokens[start + length :]:
            return start + length
    return None


def is_sign_off(text: str) -> bool:
    """Also true of text that is only punctuation."""
    return bool(_SIGN_OFF.search(text))
