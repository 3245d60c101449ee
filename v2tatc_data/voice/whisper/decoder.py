"""Whisper's decoder on a CPU.

The tokens of many lines go through each weight matrix together. Each attends to the tokens before it in its own text,
to the frames in its line's view, and to the window's padding.
"""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from v2tatc_data.voice.whisper.encoder import open_graph
from v2tatc_data.voice.whisper.features import Floats
from v2tatc_data.voice.whisper.line import Line
from v2tatc_data.voice.whisper.view import Memory, Merged, View

_NEGLIGIBLE = -50.0  # a floor under log weights: denormal numbers are slow
_FEW_ROWS = 5


class Step(NamedTuple):
    """Tokens to add to a line. Each follows the place given in `parents`, or nothing if that is -1."""

    line: Line
    tokens: Sequence[int]
    parents: Sequence[int]


def run_on(line: Line, runs: Sequence[tuple[int, Sequence[int]]]) -> Step:
    """Each run is a place, and tokens that follow it one after another."""
    tokens, parents = list[int](), list[int]()
    for after, run in runs:
        first = line.length + len(tokens)
        parents += [after, *range(first, first + len(run) - 1)]
        tokens += run
    return Step(line, tokens, parents)


class Decoder:
    def __init__(self, folder: Path, threads: int) -> None:
        with np.load(folder / "decoder.npz") as stored:
            self._heads, self._positions = int(stored["heads"]), stored["positions"]
            self._alignment = [np.flatnonzero(chosen) for chosen in stored["alignment"]]
        self._embeddings = np.load(folder / "embeddings.npy", mmap_mode="r")
        self._layers = [
            {
                name: open_graph(folder / f"{name}{layer}.onnx", threads)
                for name in ("memory", "before", "between", "after")
            }
            for layer in range(len(self._alignment))
        ]
        self.place_bytes: int = 2 * len(self._layers) * self._positions[0].nbytes  # a key and a value in each layer
        self._logits = open_graph(folder / "logits.onnx", threads)
        with np.load(folder / "padding.npz") as stored:
            self._silence = Merged(stored["frame_groups"], self._listen(stored["frames"]))

    def view(self, frames: Floats, *, whole: bool = True) -> View:
        """Of an encoded window. One that is not `whole` has yet to be pointed at a clip."""
        view = View(frames, self._listen, self._silence, whole)
        if whole:
            view.look_at(0, len(frames))
        return view

    def _listen(self, frames: Floats) -> list[Memory]:
        projected = (layer["memory"].run(None, {"frames": frames})[0] for layer in self._layers)
        return [self._by_head(both, 2) for both in projected]

    def step(self, steps: Sequence[Step]) -> list[Floats]:
        """For each step, the state after each of its tokens. The lines share one prompt."""
        lines, edges = [step.line for step in steps], np.cumsum([0, *(len(step.tokens) for step in steps)])
        rows = list(map(slice, edges[:-1], edges[1:]))
        seen = [step.line.add(step.parents) for step in steps]
        positions = np.concatenate([line.start + own.sum(axis=1) - 1 for line, own in zip(lines, seen, strict=True)])
        state = self._embeddings[[token for step in steps for token in step.tokens]] + self._positions[positions]
        masks = [np.where(own, np.float32(0), np.float32(-np.inf)) for own in seen]
        focus: list[list[Floats]] = [[] for _ in lines]
        for index, layer in enumerate(self._layers):
            fused = self._by_head(layer["before"].run(None, {"state": state})[0], 3)
            read = _read(index, fused, lines, rows, masks)
            state, asked = layer["between"].run(None, {"state": state, "read": _joined(read)})
            queries = _scaled(self._by_head(asked, 1)[0])
            for line, own, heads in zip(lines, rows, focus, strict=True):
                keys, values = line.view.memory[index]
                weights = _softmax(_times(queries[:, own], keys.mT) + line.view.bias)
                read[:, own] = _times(weights, values)
                heads.append(weights[self._alignment[index], :, line.view.merged :])
            state = layer["after"].run(None, {"state": state, "heard": _joined(read)})[0]
        for line, heads in zip(lines, focus, strict=True):
            line.note_focus(np.concatenate(heads))
        return [state[own] for own in rows]

    def log_probabilities(self, states: Floats) -> Floats:
        """Of every next token, for each state."""
        logits: Floats = self._logits.run(None, {"state": states})[0]
        logits -= logits.max(axis=1, keepdims=True)
        logits -= np.log(np.exp(logits).sum(axis=1, keepdims=True))
        return logits

    def _by_head(self, fused: Floats, parts: int) -> Floats:
        return np.ascontiguousarray(fused.reshape(len(fused), parts, self._heads, -1).transpose(1, 2, 0, 3))


def _read(layer: int, fused: Floats, lines: Sequence[Line], rows: Sequence[slice], masks: Sequence[Floats]) -> Floats:
    """Each token's attention to its text. That to the prompt is one product for all of them."""
    prompt_keys, prompt_values = lines[0].prompt.memory(layer) if lines[0].prompt else fused[1:, :, :0]
    queries = _scaled(fused[0])
    read = np.empty_like(queries)
    prompted = queries @ prompt_keys.mT
    for line, own, mask in zip(lines, rows, masks, strict=True):
        keys, values = line.remember(layer, fused[1:, :, own])
        weights = _softmax(np.concatenate([prompted[:, own], _times(queries[:, own], keys.mT) + mask], axis=2))
        prompted[:, own], read[:, own] = weights[:, :, : line.start], _times(weights[:, :, line.start :], values)
    read += prompted @ prompt_values
    return read


def _times(rows: Floats, matrices: Floats) -> Floats:
    """For each head. BLAS copies a matrix before it multiplies it by several rows, so a few go faster one by one."""
    return rows @ matrices if rows.shape[1] > _FEW_ROWS else (rows[:, :, None] @ matrices[:, None])[:, :, 0]


def _scaled(queries: Floats) -> Floats:
    return queries * np.float32(queries.shape[2] ** -0.5)


def _softmax(scores: Floats) -> Floats:
    scores -= scores.max(axis=2, keepdims=True)
    np.exp(np.maximum(scores, _NEGLIGIBLE, out=scores), out=scores)
    scores /= scores.sum(axis=2, keepdims=True)
    return scores


def _joined(by_head: Floats) -> Floats:
    heads, tokens, depth = by_head.shape
    return by_head.transpose(1, 0, 2).reshape(tokens, heads * depth)
