"""Whisper's encoder on a CPU, at a cost that follows the clip's length."""

from pathlib import Path

import numpy as np
import onnxruntime

from v2tatc_data.voice.records import Samples
from v2tatc_data.voice.whisper import padding
from v2tatc_data.voice.whisper.features import WINDOW_FRAMES, Floats, frames_in, spectrogram

_SILENT_FRAMES = 8  # computed after each clip, so that its end is heard


def open_graph(path: Path, threads: int, *, arena: bool = False) -> onnxruntime.InferenceSession:
    """A graph with an `arena` keeps its largest use of memory. That suits the encoder, and not a decoder's many."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # no two inputs have the same shape
    options.enable_cpu_mem_arena = arena
    options.execution_order = onnxruntime.ExecutionOrder.PRIORITY_BASED  # the default holds all layers' keys at once
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


class Encoder:
    def __init__(self, folder: Path, threads: int) -> None:
        self._graph = open_graph(folder / "encoder.onnx", threads, arena=True)
        with np.load(folder / "padding.npz") as stored:
            self._bands, self._groups = int(stored["bands"]), stored["groups"]
            self._keys, self._values = stored["keys"], stored["values"]

    def encode(self, sound: Samples) -> Floats:
        """One state for each 20 ms."""
        frames = min(frames_in(sound) + _SILENT_FRAMES, WINDOW_FRAMES)
        inputs = {"mel": spectrogram(sound, self._bands, frames)[None], "kept": np.array([0])}
        for layer, (keys, values, groups) in enumerate(zip(self._keys, self._values, self._groups, strict=True)):
            left, weights = padding.left_after(groups, frames)
            column = np.broadcast_to(weights[:, None, None], (len(left), keys.shape[1], 1))
            inputs[f"keys{layer}"] = np.concatenate([keys[left], column], axis=2)
            inputs[f"values{layer}"] = values[left]
        return np.asarray(self._graph.run(["frames"], inputs)[0])


def write_padding(folder: Path, bands: int, layers: int, heads: int, width: int) -> None:
    """Encode one whole window, and keep what every layer, and then the decoder, sees of its silence."""
    graph = open_graph(folder / "encoder.onnx", threads=1)
    inputs = {"mel": spectrogram(padding.babble(), bands, WINDOW_FRAMES)[None], "kept": np.array([WINDOW_FRAMES])}
    for layer in range(layers):
        inputs[f"keys{layer}"] = np.zeros((0, heads, width // heads + 1), np.float32)
        inputs[f"values{layer}"] = np.zeros((0, heads, width // heads), np.float32)
    names = [f"own_{part}{layer}" for part in ("keys", "values") for layer in range(layers)]
    frames, *own = graph.run(["frames", *names], inputs)
    groups = [padding.group_silence(keys.reshape(WINDOW_FRAMES, -1)) for keys in own[:layers]]
    frame_groups = padding.group_silence(frames)
    np.savez(
        folder / "padding.npz",
        bands=bands,
        groups=groups,
        keys=list(map(padding.means, own[:layers], groups)),
        values=list(map(padding.means, own[layers:], groups)),
        frame_groups=frame_groups,
        frames=padding.means(frames, frame_groups),
    )
