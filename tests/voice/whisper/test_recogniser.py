import shutil
from itertools import pairwise

import jiwer
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from v2tatc_data import normalize_text
from v2tatc_data.cache import sha256_of
from v2tatc_data.errors import UsageError
from v2tatc_data.voice.records import SAMPLE_RATE, Transcript
from v2tatc_data.voice.whisper import cpu, graph, search
from v2tatc_data.voice.whisper.decoder import Decoder
from v2tatc_data.voice.whisper.models import prepare_model
from v2tatc_data.voice.whisper.recogniser import load_recogniser


@pytest.fixture(scope="module", params=["prompted", "carried", "alone"])
def reader(request, settings):
    changes = {"prompted": {}, "carried": {"prompts": {"en": ""}}, "alone": {"pack": False}}
    return settings.model_copy(update=changes[request.param])


@pytest.fixture(scope="module")
def transcripts(reader, calls):
    return load_recogniser(reader).transcribe([call.clip for call in calls])


def wer(said, heard):
    return jiwer.wer(normalize_text(said), normalize_text(heard))


def test_each_clip_gets_its_own_words(calls, transcripts):
    assert wer(" ".join(call.text for call in calls), " ".join(each.text for each in transcripts)) < 0.45
    for call, transcript in zip(calls, transcripts, strict=True):
        assert min(calls, key=lambda other: wer(other.text, transcript.text)) is call


def test_words_spell_the_text_and_run_in_order_through_the_clip(calls, transcripts):
    for call, transcript in zip(calls, transcripts, strict=True):
        assert " ".join(word.text for word in transcript.words) == transcript.text
        times_s = [0, *(at for word in transcript.words for at in (word.start_s, word.end_s))]
        assert all(earlier <= later for earlier, later in pairwise(times_s))
        assert 0 <= len(call.clip) / SAMPLE_RATE - times_s[-1] < 0.7


def test_word_times_find_the_seam_between_two_calls(recogniser, calls):
    [joined] = recogniser.transcribe([np.concatenate([calls[0].clip, calls[2].clip])])
    seam_s = len(calls[0].clip) / SAMPLE_RATE
    starts_s = {word.text.strip(",.").lower(): word.start_s for word in joined.words}
    assert seam_s - 2.5 < starts_s["ground"] < seam_s - 0.5
    assert seam_s < starts_s["approach"] < seam_s + 1.5


def test_noise_tones_and_silence_say_nothing(recogniser):
    time_s = np.arange(2 * SAMPLE_RATE) / SAMPLE_RATE
    hiss = np.random.default_rng(1).normal(0, 0.05, len(time_s))
    morse = 0.3 * np.sin(6400 * time_s) * (np.sin(25 * time_s) > 0)
    sounds = [hiss, hiss * np.exp(-20 * time_s), morse, 0 * hiss, hiss[:40], hiss[:0]]
    assert recogniser.transcribe([sound.astype(np.float32) for sound in sounds]) == [Transcript("")] * len(sounds)


def test_noise_between_calls_takes_none_of_their_words(reader, calls, transcripts):
    hiss = np.random.default_rng(3).normal(0, 0.05, 2 * SAMPLE_RATE).astype(np.float32)
    heard = load_recogniser(reader).transcribe([sound for call in calls for sound in (call.clip, hiss)])
    assert heard[1::2] == [Transcript("")] * len(calls)
    assert wer(" ".join(each.text for each in transcripts), " ".join(each.text for each in heard)) < 0.15


def test_carried_text_makes_room_before_the_decoder_is_full(settings, calls, monkeypatch):
    monkeypatch.setattr(search, "_PLACES", 130)
    heard = load_recogniser(settings.model_copy(update={"prompts": {"en": ""}})).transcribe(
        [call.clip for call in calls]
    )
    for call, transcript in zip(calls, heard, strict=True):
        assert min(calls, key=lambda other: wer(other.text, transcript.text)) is call


@pytest.mark.parametrize(("room_mb", "most"), [(1, 1), (22, 2), (800, 6)])
def test_no_more_calls_are_decoded_at_once_than_fit_in_memory(settings, calls, monkeypatch, room_mb, most):
    sizes, step = [], Decoder.step
    monkeypatch.setattr(cpu, "_LINES_BYTES", room_mb << 20)
    monkeypatch.setattr(Decoder, "step", lambda self, steps: sizes.append(len(steps)) or step(self, steps))
    heard = load_recogniser(settings.model_copy(update={"pack": False})).transcribe([call.clip for call in calls])
    assert max(sizes) == most
    for call, transcript in zip(calls, heard, strict=True):
        assert min(calls, key=lambda other: wer(other.text, transcript.text)) is call


@pytest.mark.parametrize(
    ("name", "narrowed"), [("whisper-large-v3", True), ("whisper-large-v3-atc", False), ("whisper-small", False)]
)
def test_a_fine_tunes_or_a_small_models_encoder_is_kept_whole(settings, tiny, tmp_path, monkeypatch, name, narrowed):
    tried = []
    monkeypatch.setenv("V2TATC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(graph, "factorise", lambda *matrix: tried.append(matrix))
    prepare_model(settings.model_copy(update={"model": str(shutil.copytree(tiny.folder, tmp_path / name))}))
    assert bool(tried) is narrowed


def test_only_openais_own_models_are_packed_unless_the_recipe_says_so(settings, tiny, tmp_path):
    shutil.copytree(tiny.folder, tuned := tmp_path / "whisper-tiny-atc")
    changes = [{}, {"pack": False}, {"model": str(tuned)}, {"model": str(tuned), "pack": True}]
    models = [prepare_model(settings.model_copy(update=change)) for change in changes]
    assert [model.pack for model in models] == [True, False, False, True]
    assert len({model.key for model in models}) == 4


def test_progress_ticks_once_for_each_clip(recogniser, calls):
    ticks, silence = [], np.zeros(40 * SAMPLE_RATE, np.float32)
    recogniser.transcribe([calls[0].clip, silence, calls[1].clip], tick=lambda: ticks.append(1))
    assert len(ticks) == 3


def test_no_clips_give_no_transcripts(recogniser):
    assert recogniser.transcribe([]) == []


def test_a_faint_call_reads_as_a_loud_one(recogniser, calls):
    [loud], [faint] = (recogniser.transcribe([calls[2].clip * gain]) for gain in (1, 1 / 32))
    assert wer(loud.text, faint.text) < 0.15


def test_speech_past_thirty_seconds_is_not_lost(recogniser, calls):
    hiss = np.random.default_rng(2).normal(0, 0.002, 22 * SAMPLE_RATE).astype(np.float32)
    [transcript] = recogniser.transcribe([np.concatenate([calls[0].clip, hiss, calls[2].clip])])
    assert transcript.words[-1].end_s > 31


def test_threads_change_nothing(reader, calls, transcripts):
    assert load_recogniser(reader, threads=2).transcribe([call.clip for call in calls]) == transcripts


def test_a_machines_number_of_cores_changes_neither_the_model_nor_a_score(settings, calls, tmp_path, monkeypatch):
    results = []
    for cores in (1, 2):
        monkeypatch.setenv("V2TATC_CACHE", str(tmp_path / str(cores)))
        with threadpool_limits(cores):
            files = {file.name: sha256_of(file) for file in prepare_model(settings).folder.iterdir()}
            results.append((files, load_recogniser(settings).score(calls[3].clip, [calls[3].text])))
    assert results[0] == results[1]


def test_the_true_callsign_scores_best(recogniser, calls):
    true = calls[3].text.partition(",")[0]
    others = [true[:-1] + str((int(true[-1]) + 3) % 10), "Lufthansa " + true.split()[-1]]
    best, *rest = recogniser.score(calls[3].clip, [true, *others])
    assert best > max(rest) + 2


def test_other_texts_move_a_score_only_by_rounding(recogniser, calls):
    texts = [calls[3].text, calls[3].text[:11], calls[3].text[:11], "Roger", ""] * 4
    alone = [recogniser.score(calls[3].clip, [text])[0] for text in texts[:5]]
    assert recogniser.score(calls[3].clip, texts) == pytest.approx(alone * 4, abs=2)
    assert recogniser.score(calls[3].clip, texts[:2]) == pytest.approx(alone[:2], abs=2)
    assert recogniser.score(calls[3].clip, []) == []


@pytest.mark.parametrize("language", ["english", "translate", "yue"])
def test_a_language_that_the_model_lacks_is_named(recogniser, calls, language):
    with pytest.raises(UsageError, match=language):
        recogniser.transcribe([calls[0].clip], language)


def test_a_feeds_language_and_prompt_reach_the_model(settings, recogniser, calls):
    clip, text = calls[3].clip, [calls[3].text]
    bare = load_recogniser(settings.model_copy(update={"prompts": {"en": ""}}))
    told = load_recogniser(settings.model_copy(update={"prompts": {"en": calls[2].text}}))
    assert told.score(clip, text)[0] > bare.score(clip, text)[0] > recogniser.score(clip, text, "ja")[0]
