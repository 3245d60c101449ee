"""Makes a model ready: fetched and converted once, for the device that will run it."""

import re
from dataclasses import dataclass, field
from functools import partial
from importlib.metadata import version
from pathlib import Path

from v2tatc_data.cache import cached, code_version, key_of
from v2tatc_data.recipe.transcription import Transcription
from v2tatc_data.voice.whisper.cards import usable_cards
from v2tatc_data.voice.whisper.checkpoint import Checkpoint, find_checkpoint

_CONVERSION_CODE = (
    "convert ctranslate2_file encoder factors features graph padding torch_file vocabulary weights".split()  # noqa: SIM905
)
_READING_CODE = ("voice/whisper", "voice/segment.py", "phraseology/words.py")
# OpenAI's own models, which write timestamps. Most fine-tunes are trained on single calls without them.
_STOCK = re.compile(r"(openai/|Systran/)?(faster-)?whisper-(tiny|base|small|medium|large(-v\d)?(-turbo)?)(\.en)?")


@dataclass(frozen=True)
class ModelInfo:
    """`key` changes whenever transcripts may. `name` holds no local path."""

    key: str
    name: str
    revision: str
    device: str
    pack: bool
    folder: Path = field(compare=False)


def gpu_count(settings: Transcription | None = None) -> int:
    """The cards on this machine that a build with these settings will use."""
    return 0 if settings and settings.device == "cpu" else usable_cards()


def prepare_model(settings: Transcription) -> ModelInfo:
    checkpoint = find_checkpoint(settings.model, settings.revision)
    device = "cuda" if settings.device == "cuda" or gpu_count(settings) else "cpu"
    runtime = version("ctranslate2" if device == "cuda" else "onnxruntime")
    pack = bool(_STOCK.fullmatch(checkpoint.name)) if settings.pack is None else settings.pack
    key = key_of(checkpoint.revision, device, pack, settings.prompts, runtime, code_version(*_READING_CODE))
    return ModelInfo(key, checkpoint.name, checkpoint.revision, device, pack, converted(checkpoint, device))


def converted(checkpoint: Checkpoint, device: str) -> Path:
    """The checkpoint as ONNX graphs for "cpu", or as a CTranslate2 model for "cuda"."""
    code = code_version(*(f"voice/whisper/{name}.py" for name in _CONVERSION_CODE))
    return cached("models", key_of(checkpoint.revision, device, code), partial(_convert, checkpoint, device))


def _convert(checkpoint: Checkpoint, device: str, out: Path) -> None:
    from v2tatc_data.voice.whisper.convert import write_ctranslate2, write_onnx
    from v2tatc_data.voice.whisper.weights import read_weights

    (write_ctranslate2 if device == "cuda" else write_onnx)(read_weights(checkpoint.folder), out)
