"""Makes a model ready: fetched and converted once, for the device that will run it."""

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


@dataclass(frozen=True)
class ModelInfo:
    """`key` changes whenever transcripts may. `name` holds no local path."""

    key: str
    name: str
    revision: str
    device: str
    pack: bool
    folder: Path = field(compare=False)

    @property
    def size_bytes(self) -> int:
        return sum(file.stat().st_size for file in self.folder.iterdir())


def gpu_count(settings: Transcription | None = None) -> int:
    """The cards on this machine that a build with these settings will use."""
    return 0 if settings and settings.device == "cpu" else usable_cards()


def prepare_model(settings: Transcription) -> ModelInfo:
    checkpoint = find_checkpoint(settings.model, settings.revision)
    device = "cuda" if settings.device == "cuda" or gpu_count(settings) else "cpu"
    runtime = version("ctranslate2" if device == "cuda" else "onnxruntime")
    # OpenAI's own models write timestamps. Most fine-tunes are trained on single calls without them.
    pack = checkpoint.stock if settings.pack is None else settings.pack
    folder = converted(checkpoint, device)
    key = key_of(folder.name, pack, settings.prompts, runtime, code_version(*_READING_CODE))
    return ModelInfo(key, checkpoint.name, checkpoint.revision, device, pack, folder)


def converted(checkpoint: Checkpoint, device: str) -> Path:
    """The checkpoint as ONNX graphs for "cpu", or as a CTranslate2 model for "cuda"."""
    code = code_version(*(f"voice/whisper/{name}.py" for name in _CONVERSION_CODE))
    # The one encoder known to bear it. Smaller ones lose words, and so may what a fine-tune has learnt.
    narrow = checkpoint.stock and "large-v3" in checkpoint.name
    key = key_of(checkpoint.revision, device, narrow, code)
    return cached("models", key, partial(_convert, checkpoint.folder, device, narrow))


def _convert(folder: Path, device: str, narrow: bool, out: Path) -> None:
    from v2tatc_data.voice.whisper.convert import write_ctranslate2, write_onnx
    from v2tatc_data.voice.whisper.features import steady_rounding
    from v2tatc_data.voice.whisper.weights import read_weights

    if device == "cuda":
        write_ctranslate2(read_weights(folder), out)
    else:
        with steady_rounding():
            write_onnx(read_weights(folder), out, narrow=narrow)
