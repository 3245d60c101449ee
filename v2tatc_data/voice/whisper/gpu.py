"""Runs Whisper on a GPU with CTranslate2. A card affords whole windows, so nothing is approximated."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np

from v2tatc_data.errors import UsageError
from v2tatc_data.voice.records import Samples
from v2tatc_data.voice.whisper.cards import Batches, batch_size
from v2tatc_data.voice.whisper.engine import MOST_TOKENS, Tick, no_tick, token_limit
from v2tatc_data.voice.whisper.features import WINDOW_FRAMES, frames_in, spectrogram
from v2tatc_data.voice.whisper.packing import Window, unpack
from v2tatc_data.voice.whisper.records import Opening, Reading
from v2tatc_data.voice.whisper.vocabulary import Vocabulary

_SHORTEST_ALIGNED = 8  # frames; CTranslate2 smooths attention over seven


class GpuEngine:
    def __init__(self, folder: Path, vocabulary: Vocabulary, threads: int, device: str = "cuda") -> None:
        try:
            precision = "float16" if "float16" in ctranslate2.get_supported_compute_types(device) else "auto"
            self._model = ctranslate2.models.Whisper(str(folder), device, compute_type=precision, intra_threads=threads)
        except (RuntimeError, ValueError) as error:
            raise UsageError(
                f'The model does not load on the GPU ({error}). Set device = "cpu" under [transcription] in the recipe.'
            ) from error
        self._special, self._word_edges = vocabulary.special, vocabulary.word_edges
        self._batches = Batches(batch_size())

    def read(self, windows: Sequence[Window], opening: Opening, tick: Tick = no_tick) -> list[Reading]:
        """Windows of like length share a batch, so that few wait for a long one."""
        order = sorted(range(len(windows)), key=lambda index: -windows[index].edges[-1])
        readings = self._batches.map(partial(self._read, opening, tick), [windows[index] for index in order])
        return [reading for place in np.argsort(order) for reading in readings[place]]

    def score(self, clip: Samples, texts: Sequence[Sequence[int]], opening: Opening) -> list[float]:
        """The clip is encoded once, and copied for each text of a batch."""
        [frames] = self._batches.map(lambda clips: [np.array(self._encode(clips, to_cpu=True))], [clip])

        def score_batch(batch: Sequence[Sequence[int]]) -> list[float]:
            encoded = ctranslate2.StorageView.from_array(frames.repeat(len(batch), axis=0))
            return [sum(_logs(result)) for result in self._align(encoded, [clip] * len(batch), batch, opening)]

        return self._batches.map(score_batch, texts)

    def _read(self, opening: Opening, tick: Tick, windows: Sequence[Window]) -> list[list[Reading]]:
        sounds = [window.samples for window in windows]
        encoded = self._encode(sounds)
        texts = self._write(encoded, sounds, opening)
        readings = [
            unpack(window, Reading(text, _edges(aligned.alignments, len(text)), _logs(aligned)), self._word_edges)
            for window, text, aligned in zip(windows, texts, self._align(encoded, sounds, texts, opening), strict=True)
        ]
        for _ in chain.from_iterable(readings):
            tick()
        return readings

    def _write(self, encoded: ctranslate2.StorageView, sounds: Sequence[Samples], opening: Opening) -> list[list[int]]:
        special = self._special
        start = [*opening.prompt, *opening.task] + ([] if opening.timed else [special.no_timestamps])
        limit = MOST_TOKENS if opening.timed else max(map(token_limit, sounds))
        results = self._model.generate(
            encoded,
            [start] * len(sounds),
            beam_size=opening.beams,
            max_length=limit + max(limit, len(start)),  # CTranslate2 writes at most half of this
            suppress_tokens=[-1, *range(special.eot + 1, special.timestamp_begin)],
        )
        return [
            [token for token in result.sequences_ids[0] if token < special.eot][: token_limit(sound)]
            or special.encode(" ")
            for sound, result in zip(sounds, results, strict=True)
        ]

    def _encode(self, sounds: Sequence[Samples], *, to_cpu: bool = False) -> ctranslate2.StorageView:
        windows = np.stack([spectrogram(sound, self._model.n_mels, WINDOW_FRAMES) for sound in sounds])
        return self._model.encode(ctranslate2.StorageView.from_array(windows), to_cpu=to_cpu)

    def _align(
        self,
        encoded: ctranslate2.StorageView,
        sounds: Sequence[Samples],
        texts: Sequence[Sequence[int]],
        opening: Opening,
    ) -> list[Any]:
        columns = [2 * max(frames_in(sound), _SHORTEST_ALIGNED) for sound in sounds]
        return list(self._model.align(encoded, [*opening.prompt, *opening.task], list(map(list, texts)), columns))


def _logs(aligned: Any) -> list[float]:
    return [math.log(max(probability, 1e-30)) for probability in aligned.text_token_probs]


def _edges(path: list[tuple[int, int]], tokens: int) -> list[int]:
    """From a path of (token, frame) steps."""
    steps, frames = np.transpose(path)
    return [int(frame) for frame in frames[np.minimum(np.searchsorted(steps, range(tokens + 1)), len(frames) - 1)]]
