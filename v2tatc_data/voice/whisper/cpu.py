"""Runs Whisper on a CPU: each window is encoded at its own length, and several are decoded at once."""

from collections import deque
from collections.abc import Generator, Sequence
from functools import cache, lru_cache
from pathlib import Path

import numpy as np

from v2tatc_data.voice.records import Samples
from v2tatc_data.voice.whisper.beams import Asked
from v2tatc_data.voice.whisper.decoder import Decoder, Step, run_on
from v2tatc_data.voice.whisper.encoder import Encoder
from v2tatc_data.voice.whisper.engine import Tick, no_tick
from v2tatc_data.voice.whisper.features import Floats, frames_in
from v2tatc_data.voice.whisper.line import Line
from v2tatc_data.voice.whisper.packing import Window
from v2tatc_data.voice.whisper.padding import babble
from v2tatc_data.voice.whisper.records import Opening, Reading
from v2tatc_data.voice.whisper.search import read_window
from v2tatc_data.voice.whisper.vocabulary import Vocabulary

_LINES = 12  # with their beams, enough for matrix products to run at full speed
_LINES_BYTES = 800 << 20  # a large decoder keeps 330 kB for each place, and so has room for fewer lines
_OTHER_PLACES = 500  # beside its longest clip, a line holds the frames around it, the merged ones and its texts
_KEPT_CLIPS = 32  # encoded, at up to 10 MB each, since a clip in doubt is read or scored more than once


class CpuEngine:
    def __init__(self, folder: Path, vocabulary: Vocabulary, threads: int) -> None:
        self._encoder, self._decoder = Encoder(folder, threads), Decoder(folder, threads)
        self._vocabulary = vocabulary
        self._encode = lru_cache(_KEPT_CLIPS)(lambda sound: self._encoder.encode(np.frombuffer(sound, np.float32)))
        self._prompt = cache(self._read_prompt)

    def read(self, windows: Sequence[Window], opening: Opening, tick: Tick = no_tick) -> list[Reading]:
        """A finished window gives its place to the next, so the batch stays full. Long ones go first."""
        waiting = deque(sorted(range(len(windows)), key=lambda index: -windows[index].edges[-1]))
        readings: dict[int, list[Reading]] = {}
        searches: dict[int, Generator[Asked, Floats, list[Reading]]] = {}
        asked: dict[int, Asked] = {}
        while waiting or asked:
            while waiting and self._fit([windows[index] for index in (*asked, waiting[0])]):
                window = windows[index := waiting.popleft()]
                searches[index] = read_window(self._line(window, opening), window, opening, self._vocabulary, tick)
                asked[index] = next(searches[index])
            for index, rows in zip(list(asked), self._answers(list(asked.values())), strict=True):
                try:
                    asked[index] = searches[index].send(rows)
                except StopIteration as done:
                    readings[index] = done.value
                    del asked[index], searches[index]
        return [reading for index in range(len(windows)) for reading in readings[index]]

    def score(self, clip: Samples, texts: Sequence[Sequence[int]], opening: Opening) -> list[float]:
        """What texts share at their start is read once."""
        line = self._line(Window((clip,)), opening)
        self._decoder.step([run_on(line, [(-1, opening.task)])])
        whole = [(self._vocabulary.special.no_timestamps, *text) for text in texts]
        starts = list(dict.fromkeys(text[:end] for text in whole for end in range(1, len(text))))
        if not starts:
            return [0.0] * len(texts)
        rows = {(): -1} | {start: row for row, start in enumerate(starts)}
        parents = [line.length + rows[start[:-1]] for start in starts]
        [states] = self._decoder.step([Step(line, [start[-1] for start in starts], parents)])
        after = self._decoder.log_probabilities(states)
        return [float(sum(after[rows[text[:at]], text[at]] for at in range(1, len(text)))) for text in whole]

    def _fit(self, windows: Sequence[Window]) -> bool:
        """Whether these can be decoded at once."""
        places = sum(max(map(frames_in, window.clips)) + _OTHER_PLACES for window in windows)
        return len(windows) == 1 or (len(windows) <= _LINES and places * self._decoder.place_bytes <= _LINES_BYTES)

    def _answers(self, asked: list[Asked]) -> list[Floats]:
        states = self._decoder.step([step for step, _ in asked])
        wanted = [own[rows] for own, (_, rows) in zip(states, asked, strict=True)]
        return np.split(self._decoder.log_probabilities(np.concatenate(wanted)), np.cumsum(list(map(len, wanted)))[:-1])

    def _line(self, window: Window, opening: Opening) -> Line:
        sound = window.samples.astype(np.float32)
        frames = self._encode(sound.tobytes()) if len(window.clips) == 1 else self._encoder.encode(sound)
        view = self._decoder.view(frames, whole=len(window.clips) == 1)
        return Line(view, self._prompt(opening.prompt) if opening.prompt else None)

    def _read_prompt(self, prompt: tuple[int, ...]) -> Line:
        """A prompt describes earlier audio, so it is read once, against none of the clips."""
        line = Line(self._decoder.view(self._encoder.encode(babble())))
        self._decoder.step([run_on(line, [(-1, prompt)])])
        return line
