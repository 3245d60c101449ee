"""Writes Whisper's arithmetic as 8-bit ONNX graphs.

The encoder is one graph that takes audio of any length. Beside `mel`, each layer takes the keys and values of frames
that are not in the input (`keys0`, `values0`, ...), and gives back the first `kept` of its own (`own_keys0`, ...).
That is how a clip attends to padding that is never computed.
The decoder is cut into the blocks that lie between its attention steps.
"""

from pathlib import Path
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper

from v2tatc_data.voice.whisper.factors import factorise
from v2tatc_data.voice.whisper.features import Floats
from v2tatc_data.voice.whisper.weights import Weights

# AVX2 adds two products of a byte and a weight in 16 bits: 2 x 255 x 64 is the most that cannot overflow.
_LARGEST_WEIGHT = 64
_RUNTIME = "com.microsoft"


class _Graph:
    def __init__(self, weights: Weights, *, narrow: bool = False) -> None:
        self.weights, self.narrow = weights, narrow
        self.model = helper.make_model(
            helper.make_graph([], "whisper", [], []),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(_RUNTIME, 1)],
            ir_version=8,
        )
        self.parts = self.model.graph

    def input(self, name: str, kind: int = onnx.TensorProto.FLOAT) -> str:
        self.parts.input.append(helper.make_tensor_value_info(name, kind, None))
        return name

    def output(self, name: str, value: str) -> None:
        self.parts.node.append(helper.make_node("Identity", [value], [name]))
        self.parts.output.append(helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None))

    def op(self, kind: str, *inputs: str | ArrayLike, **attributes: Any) -> str:
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        result = f"{kind}{len(self.parts.node)}"
        self.parts.node.append(helper.make_node(kind, names, [result], **attributes))
        return result

    def _constant(self, value: ArrayLike) -> str:
        name = f"constant{len(self.parts.initializer)}"
        self.parts.initializer.append(numpy_helper.from_array(np.asarray(value), name))
        return name


def write_encoder(weights: Weights, folder: Path, *, narrow: bool) -> None:
    graph = _Graph(weights, narrow=narrow)
    frames = _embed(graph, graph.input("mel"))
    kept = graph.input("kept", onnx.TensorProto.INT64)  # the runtime holds every output to the end, wanted or not
    for layer in range(weights.layers("encoder")):
        frames = graph.op("Add", frames, _attend(graph, frames, layer, kept))
        frames = graph.op("Add", frames, _feed_forward(graph, frames, f"encoder/layer_{layer}/ffn"))
    graph.output("frames", _normalise(graph, frames, "encoder"))
    onnx.save(graph.model, folder / "encoder.onnx")


def write_decoder(weights: Weights, folder: Path) -> None:
    for layer in range(weights.layers("decoder")):
        for name, build in (("memory", _memory), ("before", _before), ("between", _between), ("after", _after)):
            build(graph := _Graph(weights), f"decoder/layer_{layer}")
            onnx.save(graph.model, folder / f"{name}{layer}.onnx")
    graph = _Graph(weights)
    graph.output("logits", _linear(graph, _normalise(graph, graph.input("state"), "decoder"), "decoder/projection"))
    onnx.save(graph.model, folder / "logits.onnx")


def _memory(graph: _Graph, scope: str) -> None:
    graph.output("keys_values", _linear(graph, graph.input("frames"), f"{scope}/attention/linear_1"))


def _before(graph: _Graph, scope: str) -> None:
    graph.output("queries_keys_values", _from_normalised(graph, graph.input("state"), f"{scope}/self_attention"))


def _between(graph: _Graph, scope: str) -> None:
    state = graph.input("state")
    state = graph.op("Add", state, _linear(graph, graph.input("read"), f"{scope}/self_attention/linear_1"))
    graph.output("next", state)
    graph.output(
        "queries", _linear(graph, _normalise(graph, state, f"{scope}/attention"), f"{scope}/attention/linear_0")
    )


def _after(graph: _Graph, scope: str) -> None:
    state = graph.input("state")
    state = graph.op("Add", state, _linear(graph, graph.input("heard"), f"{scope}/attention/linear_2"))
    graph.output("next", graph.op("Add", state, _feed_forward(graph, state, f"{scope}/ffn")))


def _embed(graph: _Graph, mel: str) -> str:
    for name, stride in (("encoder/conv1", 1), ("encoder/conv2", 2)):
        kernel, bias = graph.weights[f"{name}/weight"], graph.weights[f"{name}/bias"]
        mel = graph.op("Gelu", graph.op("Conv", mel, kernel, bias, pads=[1, 1], strides=[stride]), domain=_RUNTIME)
    frames = graph.op("Transpose", graph.op("Squeeze", mel, [0]))
    positions = graph.weights["encoder/position_encodings/encodings"]
    return graph.op("Add", frames, graph.op("Slice", positions, [0], graph.op("Shape", frames, end=1)))


def _attend(graph: _Graph, frames: str, layer: int, kept: str) -> str:
    """The runtime's fast attention takes no bias, so the padding's weights ride in one more place of each key."""
    scope, heads = f"encoder/layer_{layer}/self_attention", graph.weights.heads["encoder"]
    depth = len(graph.weights[f"{scope}/layer_norm/gamma"]) // heads
    fused = graph.op("Reshape", _from_normalised(graph, frames, scope), [0, 3, heads, depth])
    queries, keys, values = (graph.op("Gather", fused, part, axis=1) for part in range(3))
    graph.output(f"own_keys{layer}", graph.op("Slice", keys, [0], kept))
    graph.output(f"own_values{layer}", graph.op("Slice", values, [0], kept))
    queries = graph.op("Pad", queries, [0, 0, 0, 0, 0, 1], np.float32(depth**0.5))
    keys = graph.op("Concat", graph.op("Pad", keys, [0, 0, 0, 0, 0, 1]), graph.input(f"keys{layer}"), axis=0)
    values = graph.op("Concat", values, graph.input(f"values{layer}"), axis=0)
    flat = (
        graph.op("Reshape", part, [1, -1, heads * width])
        for part, width in ((queries, depth + 1), (keys, depth + 1), (values, depth))
    )
    heard = graph.op("MultiHeadAttention", *flat, num_heads=heads, scale=depth**-0.5, domain=_RUNTIME)
    return _linear(graph, graph.op("Squeeze", heard, [0]), f"{scope}/linear_1")


def _feed_forward(graph: _Graph, frames: str, scope: str) -> str:
    wide = _from_normalised(graph, frames, scope)
    return _linear(graph, graph.op("Gelu", wide, domain=_RUNTIME), f"{scope}/linear_1")


def _normalise(graph: _Graph, frames: str, scope: str) -> str:
    gamma, beta = (graph.weights[f"{scope}/layer_norm/{part}"] for part in ("gamma", "beta"))
    return graph.op("LayerNormalization", frames, gamma, beta)


def _from_normalised(graph: _Graph, frames: str, scope: str) -> str:
    """A block's first product. In a narrow graph it is done in two narrow steps where that is cheaper."""
    frames, weight = _normalise(graph, frames, scope), graph.weights[f"{scope}/linear_0/weight"]
    gamma, beta = (graph.weights[f"{scope}/layer_norm/{part}"] for part in ("gamma", "beta"))
    factors = factorise(weight, gamma, 3 if scope.endswith("attention") else 1) if graph.narrow else None
    if factors is None:
        return _linear(graph, frames, f"{scope}/linear_0")
    narrow, wide = factors
    bias = graph.weights[f"{scope}/linear_0/bias"] + weight @ beta - wide @ (narrow @ beta)
    return graph.op("Add", _product(graph, _product(graph, frames, narrow), wide), bias)


def _linear(graph: _Graph, frames: str, scope: str) -> str:
    product, bias = _product(graph, frames, graph.weights[f"{scope}/weight"]), f"{scope}/bias"
    return graph.op("Add", product, graph.weights[bias]) if bias in graph.weights.readers else product


def _product(graph: _Graph, frames: str, weight: Floats) -> str:
    """The runtime quantises its input with one scale, which Whisper's few huge frames would set: scale each first."""
    step = np.maximum(np.abs(weight).max(axis=1), np.float32(1e-12)) / _LARGEST_WEIGHT
    quantised = np.rint(weight / step[:, None]).astype(np.int8).T
    peak = graph.op("Max", graph.op("ReduceMax", graph.op("Abs", frames), axes=[1]), np.float32(1e-12))
    scaled = graph.op("Mul", frames, graph.op("Reciprocal", peak))
    return graph.op("Mul", graph.op("DynamicQuantizeMatMul", scaled, quantised, step, domain=_RUNTIME), peak)
