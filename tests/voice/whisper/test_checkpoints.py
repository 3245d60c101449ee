import json
import pickle
import shutil
import socket
import sys
import zipfile
from collections import OrderedDict
from types import SimpleNamespace

import ctranslate2
import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from v2tatc_data.errors import FileError, V2tatcError
from v2tatc_data.recipe.transcription import Transcription
from v2tatc_data.voice.whisper.checkpoint import find_checkpoint
from v2tatc_data.voice.whisper.convert import _alignment_heads
from v2tatc_data.voice.whisper.models import prepare_model
from v2tatc_data.voice.whisper.recogniser import load_recogniser
from v2tatc_data.voice.whisper.vocabulary import read_tokenizer, wordless_tokens
from v2tatc_data.voice.whisper.weights import read_weights


@pytest.fixture(scope="module")
def tensors(tiny):
    return load_file(tiny.folder / "model.safetensors")


@pytest.fixture
def folder(tiny, tmp_path):
    """A fine-tune with nothing but its config.json, so far."""
    (folder := tmp_path / "atc").mkdir()
    shutil.copy(tiny.folder / "config.json", folder)
    yield folder
    shutil.rmtree(folder)


def assert_same_weights(folder, tiny, tolerance):
    found, stock = read_weights(folder), read_weights(tiny.folder)
    assert found.heads == stock.heads
    for name in stock.readers:
        assert np.abs(found[name] - stock[name]).max() <= tolerance * np.abs(stock[name]).max(), name


def save_like_torch(tensors, path, monkeypatch):
    """torch.save's layout: a pickle of tensors whose storages are the archive's other members."""
    rebuild, storage = (
        type("_rebuild_tensor_v2", (), {"__module__": "torch._utils"}),
        type("HalfStorage", (), {"__module__": "torch"}),
    )

    class Pickler(pickle.Pickler):
        def persistent_id(self, item):
            return ("storage", storage, item.key, "cpu", 0) if isinstance(item, SimpleNamespace) else None

        def reducer_override(self, item):
            if not isinstance(item, np.ndarray):
                return NotImplemented
            stored[key := str(len(stored))] = bytes(6) + item.astype("<f2").tobytes()
            return rebuild, (
                SimpleNamespace(key=key),
                3,
                item.shape,
                tuple(step // 4 for step in item.strides),
                False,
                {},
            )

    stored = {}
    with monkeypatch.context() as patch, zipfile.ZipFile(path, "w") as archive:
        patch.setitem(sys.modules, "torch", SimpleNamespace(HalfStorage=storage))
        patch.setitem(sys.modules, "torch._utils", SimpleNamespace(_rebuild_tensor_v2=rebuild))
        with archive.open("model/data.pkl", "w") as file:
            Pickler(file, 2).dump(OrderedDict(tensors))
        for key, content in stored.items():
            archive.writestr(f"model/data/{key}", content)


def test_bfloat16_shards_give_the_same_weights(folder, tiny, tensors):
    shards = {name: f"model-0000{1 + at % 2}-of-00002.safetensors" for at, name in enumerate(tensors)}
    for shard in set(shards.values()):
        save_file({k: v.astype(ml_dtypes.bfloat16) for k, v in tensors.items() if shards[k] == shard}, folder / shard)
    (folder / "model.safetensors.index.json").write_text(json.dumps({"weight_map": shards}))
    assert_same_weights(folder, tiny, 1 / 256)
    (folder / "model-00002-of-00002.safetensors").unlink()
    with pytest.raises(FileError, match="missing: model-00002"):
        read_weights(folder)


def test_a_pytorch_file_is_read_without_torch(folder, tiny, tensors, monkeypatch):
    save_like_torch(tensors, folder / "pytorch_model.bin", monkeypatch)
    assert_same_weights(folder, tiny, 1e-3)


def test_code_in_a_pytorch_file_is_refused_and_not_run(folder):
    class Maker:
        def __reduce__(self):
            return open, (str(folder / "made"), "w")

    with zipfile.ZipFile(folder / "pytorch_model.bin", "w") as archive:
        archive.writestr("model/data.pkl", pickle.dumps({"weight": Maker()}))
    with pytest.raises(FileError, match="not a tensor"):
        read_weights(folder)
    assert not (folder / "made").exists()


def test_a_ctranslate2_model_recognises_as_its_source_does(ctranslate2_folder, tiny, recogniser, calls):
    assert_same_weights(ctranslate2_folder, tiny, 1e-3)
    again = load_recogniser(Transcription(model=str(ctranslate2_folder), device="cpu", pack=True))
    assert again.transcribe([calls[3].clip])[0].text == recogniser.transcribe([calls[3].clip])[0].text


def test_a_quantised_ctranslate2_model_gives_its_weights_back(folder, tiny, monkeypatch):
    from v2tatc_data.voice.whisper.convert import WhisperSpec, write_ctranslate2

    optimize = WhisperSpec.optimize
    monkeypatch.setattr(WhisperSpec, "optimize", lambda spec, _: optimize(spec, "int8"))
    write_ctranslate2(read_weights(tiny.folder), folder)
    assert_same_weights(folder, tiny, 1 / 200)


def test_ctranslate2_knows_that_a_converted_model_is_multilingual(ctranslate2_folder):
    assert ctranslate2.models.Whisper(str(ctranslate2_folder), compute_type="float32").is_multilingual


def test_a_text_cannot_begin_with_punctuation_or_end_at_once(tiny):
    tokenizer = read_tokenizer(tiny.folder, 51_865)
    banned = {tokenizer.decode([token], skip_special_tokens=False) for token in wordless_tokens(tokenizer)}
    assert {".", " .", " ...", " ", "<|endoftext|>"} <= banned
    assert not {" 4", " A"} & banned


def test_a_fine_tune_without_tokenizer_json_gets_the_same_tokens(folder, tiny):
    stock, text = read_tokenizer(tiny.folder, 51_865), " Speedbird 12 heavy, São Paulo<|pt|><|notimestamps|>"
    expected = stock.encode(text, add_special_tokens=False).ids
    assert read_tokenizer(folder, 51_865).encode(text, add_special_tokens=False).ids == expected
    with pytest.raises(FileError, match="vocabulary of its own"):
        read_tokenizer(folder, 52_000)
    stock.model.save(str(folder))
    shutil.copy(tiny.folder / "added_tokens.json", folder)
    parts = read_tokenizer(folder, 52_000)
    assert parts.encode(text, add_special_tokens=False).ids == expected
    assert parts.decode(expected) == stock.decode(expected)


@pytest.mark.parametrize("named", [None, [[25, 6]]], ids=["absent", "its teacher's"])
def test_a_fine_tune_without_alignment_heads_uses_the_upper_layers(folder, tiny, named):
    (folder / "model.safetensors").symlink_to(tiny.folder / "model.safetensors")
    (folder / "generation_config.json").write_text(json.dumps({"alignment_heads": named}))
    assert {layer for layer, _ in _alignment_heads(read_weights(folder))} == {2, 3}


def test_a_folder_is_known_by_its_content_and_named_without_its_path(folder):
    (folder / "model.safetensors").write_bytes(b"one")
    first = find_checkpoint(str(folder))
    assert first.name == "atc"
    assert find_checkpoint(str(shutil.copytree(folder, folder / "copy"))).revision == first.revision
    (folder / "model.safetensors").write_bytes(b"two")
    assert find_checkpoint(str(folder)).revision != first.revision


def test_a_prompt_changes_the_key_and_converts_nothing(settings):
    plain, prompted = prepare_model(settings), prepare_model(settings.model_copy(update={"prompts": {"pt": "Torre"}}))
    assert plain.key != prompted.key
    assert plain.folder == prompted.folder


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "holds no Whisper weights"),
        ({"adapter_config.json": "{}"}, "Merge this adapter"),
        ({"model.safetensors": "version https://git-lfs"}, "is damaged"),
        ({"model.safetensors": "", "config.json": '{"model_type": "wav2vec2"}'}, "wav2vec2 model, not Whisper"),
        ({"model.safetensors": "", "config.json": "{"}, "is not JSON"),
        ({"model.safetensors": "", "config.json": '{"model_type": "whisper", "max_source_positions": 5}'}, "window"),
        ({"model.bin": "\6\0\0\0"}, "not a whole CTranslate2"),
        ({"pytorch_model.bin": "old"}, "Save it as safetensors"),
    ],
)
def test_a_broken_checkpoint_is_explained(folder, files, message):
    for name, content in files.items():
        (folder / name).write_text(content)
    with pytest.raises(FileError, match=message):
        prepare_model(Transcription(model=str(folder)))


def test_a_hub_that_cannot_be_reached_is_explained(monkeypatch):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr("huggingface_hub.constants.ENDPOINT", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        with pytest.raises(V2tatcError, match=r"could not be fetched.*refused"):
            find_checkpoint("nobody/whisper")


@pytest.mark.parametrize(("model", "message"), [("./absent", "no such model"), ("not/a/name", "could not be fetched")])
def test_a_mistyped_model_is_explained(model, message):
    with pytest.raises(V2tatcError, match=message):
        find_checkpoint(model)
