"""Writes a checkpoint in the form that a CPU or a GPU runs."""

import json
from pathlib import Path

import numpy as np
import tokenizers
from ctranslate2.specs import WhisperSpec
from ctranslate2.specs.model_spec import index_spec
from faster_whisper.tokenizer import Tokenizer

from v2tatc_data.voice.whisper.checkpoint import read_json
from v2tatc_data.voice.whisper.encoder import write_padding
from v2tatc_data.voice.whisper.graph import write_decoder, write_encoder
from v2tatc_data.voice.whisper.vocabulary import read_tokenizer, token_list, wordless_tokens
from v2tatc_data.voice.whisper.weights import Weights


def write_onnx(weights: Weights, out: Path, *, narrow: bool) -> None:
    """In 8 bits, for a CPU. A `narrow` encoder has some of its matrices replaced by two narrow ones."""
    embeddings = weights["decoder/embeddings/weight"]
    _write_tokenizer(weights, len(embeddings), out)
    np.save(out / "embeddings.npy", embeddings.astype(np.float16))
    alignment = np.zeros((weights.layers("decoder"), weights.heads["decoder"]), bool)
    alignment[tuple(np.transpose(_alignment_heads(weights)))] = True
    positions = weights["decoder/position_encodings/encodings"]
    np.savez(out / "decoder.npz", heads=weights.heads["decoder"], positions=positions, alignment=alignment)
    write_decoder(weights, out)
    write_encoder(weights, out, narrow=narrow)
    width, bands, _ = weights["encoder/conv1/weight"].shape
    write_padding(out, bands, weights.layers("encoder"), weights.heads["encoder"], width)


def write_ctranslate2(weights: Weights, out: Path) -> None:
    """In half precision, for a GPU. faster-whisper opens this folder too."""
    heads = weights.heads
    spec = WhisperSpec(weights.layers("encoder"), heads["encoder"], weights.layers("decoder"), heads["decoder"])
    required = [name for name, value in spec.variables().items() if value is None]
    for name in required + [name for name in weights.readers if name.endswith(("/bias", "/encodings"))]:
        scope, _, attribute = name.rpartition("/")
        setattr(index_spec(spec, scope), attribute, weights[name].astype(np.float16))
    tokenizer = _write_tokenizer(weights, spec.get_vocabulary_size(), out)
    special = Tokenizer(tokenizer, multilingual=False)
    spec.register_vocabulary(token_list(tokenizer, spec.get_vocabulary_size()))
    spec.config.suppress_ids = list(special.non_speech_tokens)
    spec.config.suppress_ids_begin = wordless_tokens(tokenizer)
    spec.config.lang_ids = list(range(special.sot + 1, special.translate))
    spec.config.alignment_heads = _alignment_heads(weights)
    spec.validate()
    spec.optimize("float16")
    spec.save(str(out))


def _write_tokenizer(weights: Weights, size: int, out: Path) -> tokenizers.Tokenizer:
    tokenizer = read_tokenizer(weights.folder, size)
    tokenizer.save(str(out / "tokenizer.json"), pretty=False)
    bands = weights["encoder/conv1/weight"].shape[1]
    (out / "preprocessor_config.json").write_text(json.dumps({"feature_size": bands}))
    (out / "layers.json").write_text(json.dumps({side: weights.layers(side) for side in weights.heads}))
    return tokenizer


def _alignment_heads(weights: Weights) -> list[tuple[int, int]]:
    """The heads that follow the audio. Where a checkpoint names none that it has, Whisper's rule: the upper half."""
    layers, heads = weights.layers("decoder"), weights.heads["decoder"]
    settings = read_json(weights.folder / "config.json") | read_json(weights.folder / "generation_config.json")
    named = [(layer, head) for layer, head in settings.get("alignment_heads") or ()]
    if named and all(layer < layers and head < heads for layer, head in named):
        return named
    return [(layer, head) for layer in range(layers // 2, layers) for head in range(heads)]
