"""Turns clips into words with their times, and weighs other readings against the audio."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import accumulate, chain, pairwise
from pathlib import Path

import numpy as np

from v2tatc_data.errors import UsageError
from v2tatc_data.recipe.transcription import Transcription
from v2tatc_data.voice.records import SAMPLE_RATE, Samples, Transcript, Word
from v2tatc_data.voice.whisper.checkpoint import read_json
from v2tatc_data.voice.whisper.cleaning import is_sign_off
from v2tatc_data.voice.whisper.cpu import CpuEngine
from v2tatc_data.voice.whisper.engine import MOST_TOKENS, Engine, Tick, no_tick
from v2tatc_data.voice.whisper.features import FRAME_SAMPLES, FRAMES_PER_S, WINDOW_FRAMES, steady_rounding
from v2tatc_data.voice.whisper.gpu import GpuEngine
from v2tatc_data.voice.whisper.models import prepare_model
from v2tatc_data.voice.whisper.prompts import STANDING_PROMPTS
from v2tatc_data.voice.whisper.reading import read_soundly
from v2tatc_data.voice.whisper.records import Opening, Reading
from v2tatc_data.voice.whisper.together import read_together
from v2tatc_data.voice.whisper.vocabulary import Vocabulary

_ENGLISH_ONLY_END = 50_256  # the multilingual vocabularies hold one more word
_BEAMS, _SLIM_BEAMS = 3, 5  # a slim decoder is a seventh of the work, and a full one half
_WINDOW_SAMPLES = WINDOW_FRAMES * FRAME_SAMPLES


class Recogniser:
    """`prompts` are the recipe's. A `slim` model's decoder was cut down, as turbo's was."""

    def __init__(
        self, engine: Engine, vocabulary: Vocabulary, prompts: Mapping[str, str], *, pack: bool, slim: bool = False
    ) -> None:
        self._engine, self._vocabulary, self._special = engine, vocabulary, vocabulary.special
        self._prompts, self._pack, self._slim = prompts, pack, slim

    def transcribe(self, clips: Sequence[Samples], language: str = "en", *, tick: Tick = no_tick) -> list[Transcript]:
        """One transcript for each clip, empty where nothing was said. Times count from the clip's start.

        The clips should be one feed's, in order: they are heard among their neighbours.
        """
        pieces = [np.array_split(clip, max(1, math.ceil(len(clip) / _WINDOW_SAMPLES))) for clip in clips]
        parts, ticks = list(chain.from_iterable(pieces)), iter([no_tick] * (sum(map(len, pieces)) - len(clips)))
        with steady_rounding():
            readings = iter(self._read(parts, language, lambda: next(ticks, tick)()))
        return [self._transcript(own, [next(readings) for _ in own]) for own in pieces]

    def score(self, clip: Samples, texts: Sequence[str], language: str = "en") -> list[float]:
        """For each text, the natural log of the probability that the clip begins with it."""
        tokens = [self._special.encode(f" {text.strip()}")[:MOST_TOKENS] for text in texts]
        with steady_rounding():
            return self._engine.score(clip, tokens, self._openings(language)[0]) if texts else []

    def _read(self, clips: Sequence[Samples], language: str, tick: Tick) -> list[Reading]:
        alone = self._openings(language)
        if not self._pack:
            return read_soundly(self._engine, clips, alone, tick)
        phrases = language == "en" and language not in self._prompts
        # Carried text spreads a misheard callsign to the next calls, so it only stands in where there is no prompt.
        beams, carries = _SLIM_BEAMS if self._slim else _BEAMS, not alone[0].prompt
        opening = replace(alone[0], beams=beams, phrases=phrases, carries=carries)
        return read_together(self._engine, clips, opening, alone, tick)

    def _openings(self, language: str) -> list[Opening]:
        """For a clip on its own, in the order to try them. A slim model loses words after the built-in prompt."""
        prompt = self._prompts.get(language, STANDING_PROMPTS.get(language, "")).strip()
        texts = ["", prompt] if self._slim and language not in self._prompts else [prompt, ""]
        return list(dict.fromkeys(Opening(self._prompt(text), self._task(language)) for text in texts))

    def _prompt(self, text: str) -> tuple[int, ...]:
        return (self._special.sot_prev, *self._special.encode(f" {text}")[-MOST_TOKENS:]) if text else ()

    def _task(self, language: str) -> tuple[int, ...]:
        special = self._special
        if special.eot == _ENGLISH_ONLY_END:
            if language != "en":
                raise UsageError(f"This model knows only English, and a feed's language is {language!r}.")
            return (special.sot,)
        named = special.tokenizer.token_to_id(f"<|{language}|>")
        if named is None or not special.sot < named < special.translate:
            raise UsageError(f"Whisper knows no language {language!r}. Give a feed's language as a code: en, pt, fr.")
        return special.sot, named, special.transcribe

    def _transcript(self, pieces: list[Samples], readings: list[Reading]) -> Transcript:
        edges_s = [samples / SAMPLE_RATE for samples in accumulate(map(len, pieces), initial=0)]
        words = [
            word
            for reading, (start_s, end_s) in zip(readings, pairwise(edges_s), strict=True)
            if not is_sign_off(self._special.decode(reading.tokens))
            for word in self._words(reading, start_s, end_s)
        ]
        return Transcript(" ".join(word.text for word in words), tuple(words))

    def _words(self, reading: Reading, start_s: float, end_s: float) -> list[Word]:
        times_s = [min(start_s + edge / FRAMES_PER_S, end_s) for edge in reading.edges]
        return [
            Word(text, times_s[first], times_s[last])
            for first, last in pairwise(self._vocabulary.word_edges(reading.tokens))
            for text in self._special.decode(reading.tokens[first:last]).split()
        ]


def load_recogniser(settings: Transcription, threads: int = 1) -> Recogniser:
    """The last one loaded stays in memory."""
    model = prepare_model(settings)
    layers = read_json(model.folder / "layers.json")
    engine, vocabulary = _load(model.folder, model.device, threads)
    return Recogniser(engine, vocabulary, settings.prompts, pack=model.pack, slim=layers["decoder"] < layers["encoder"])


@lru_cache(maxsize=1)
def _load(folder: Path, device: str, threads: int) -> tuple[Engine, Vocabulary]:
    vocabulary = Vocabulary(folder)
    return (GpuEngine if device == "cuda" else CpuEngine)(folder, vocabulary, threads), vocabulary
