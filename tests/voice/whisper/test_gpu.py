"""The GPU path, run through CTranslate2's CPU device."""

import jiwer
import numpy as np
import pytest

from v2tatc_data import normalize_text
from v2tatc_data.errors import UsageError
from v2tatc_data.voice.whisper import cards
from v2tatc_data.voice.whisper.gpu import GpuEngine
from v2tatc_data.voice.whisper.models import gpu_count, prepare_model
from v2tatc_data.voice.whisper.packing import pack
from v2tatc_data.voice.whisper.recogniser import Recogniser, load_recogniser
from v2tatc_data.voice.whisper.records import Opening
from v2tatc_data.voice.whisper.vocabulary import Vocabulary


@pytest.fixture(scope="module")
def parts(ctranslate2_folder):
    vocabulary = Vocabulary(ctranslate2_folder)
    return GpuEngine(ctranslate2_folder, vocabulary, 1, "cpu"), vocabulary


@pytest.fixture(scope="module")
def exact(parts):
    return Recogniser(*parts, {}, pack=False)


def test_a_packed_windows_words_go_back_to_their_calls(parts, calls):
    engine, vocabulary = parts
    task = tuple(map(vocabulary.special.tokenizer.token_to_id, ["<|startoftranscript|>", "<|en|>", "<|transcribe|>"]))
    ticks = []
    readings = engine.read(pack([call.clip for call in calls]), Opening((), task, 3), lambda: ticks.append(1))
    assert len(ticks) == len(calls)
    for call, reading in zip(calls, readings, strict=True):
        text = normalize_text(vocabulary.special.decode(reading.tokens))
        assert min(calls, key=lambda other: jiwer.wer(normalize_text(other.text), text)) is call


def test_whole_windows_and_stored_padding_hear_the_same(exact, settings, calls):
    recogniser = load_recogniser(settings.model_copy(update={"pack": False}))
    clips = [calls[2].clip, calls[3].clip, calls[0].clip]
    for whole, short in zip(exact.transcribe(clips), recogniser.transcribe(clips), strict=True):
        assert jiwer.wer(normalize_text(whole.text), normalize_text(short.text)) < 0.3
        starts_s = {word.text: word.start_s for word in whole.words}
        shared = [word for word in short.words if word.text in starts_s]
        assert len(shared) >= 3
        assert [word.start_s for word in shared] == pytest.approx([starts_s[word.text] for word in shared], abs=0.5)


def test_whole_windows_and_stored_padding_score_alike(exact, recogniser, calls):
    texts = [calls[3].text[:11], "Delta 12"]
    whole, short = exact.score(calls[3].clip, texts), recogniser.score(calls[3].clip, texts)
    assert whole == pytest.approx(short, abs=5)
    assert whole[0] > whole[1] + 8


def test_a_clip_is_encoded_once_however_many_texts_are_scored(parts, exact, calls, monkeypatch):
    engine, texts, sounds = parts[0], [f"Delta {number}" for number in range(10)], []
    alone, encode = [exact.score(calls[3].clip, [text])[0] for text in texts[::9]], engine._encode
    monkeypatch.setattr(engine, "_encode", lambda clips, **options: sounds.extend(clips) or encode(clips, **options))
    assert exact.score(calls[3].clip, texts)[::9] == pytest.approx(alone, abs=0.1)
    assert len(sounds) == 1


def test_a_click_says_nothing(exact):
    click, ticks = np.random.default_rng(0).normal(0, 0.1, 200).astype(np.float32), []
    assert exact.transcribe([click], tick=lambda: ticks.append(1))[0].text == ""
    assert ticks == [1]


def card_that_fits(most, sizes):
    def work(batch):
        sizes.append(len(batch))
        if len(batch) > most:
            raise RuntimeError("CUDA failed with error out of memory")
        return [-item for item in batch]

    return work


def test_running_out_of_memory_halves_the_batch_and_loses_nothing():
    sizes = []
    assert cards.Batches(16).map(card_that_fits(5, sizes), range(18)) == [-item for item in range(18)]
    assert sizes == [16, 8, 4, 4, 4, 4, 2]


def test_a_card_too_small_for_one_clip_says_what_to_do():
    with pytest.raises(UsageError, match='device = "cpu"'):
        cards.Batches(4).map(card_that_fits(0, []), range(3))


def test_other_faults_are_not_taken_for_memory():
    def work(batch):
        raise RuntimeError("an illegal instruction")

    with pytest.raises(RuntimeError, match="illegal"):
        cards.Batches(4).map(work, range(3))


@pytest.mark.parametrize(("free_mb", "size"), [("200", 1), ("4600", 10), ("80000", 64), ("[N/A]", 8)])
def test_batches_are_sized_from_this_cards_free_memory(tmp_path, monkeypatch, free_mb, size):
    (tool := tmp_path / "nvidia-smi").write_text(f'#!/bin/sh\n[ "$1" = --id=3 ] && echo "{free_mb}"\n')
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    assert cards.batch_size() == size


def test_the_device_is_part_of_the_key_and_a_missing_card_is_explained(settings):
    if gpu_count():
        pytest.skip("this machine has a GPU")
    on_card = settings.model_copy(update={"device": "cuda"})
    assert prepare_model(on_card).key != prepare_model(settings).key
    with pytest.raises(UsageError, match="does not load on the GPU"):
        load_recogniser(on_card)
