import json
import shutil

import datasets
import polars as pl
import pytest
import soundfile

from tests.made_up_rows import files_of
from tests.quality.damage import edit_shards
from v2tatc_data import V2tatcError, build, inspect, load_recipe, publish, restore, split
from v2tatc_data.dataset.manifest import read_manifest
from v2tatc_data.dataset.read import scan
from v2tatc_data.pipeline import restore_audio
from v2tatc_data.recipe.tracks import Area
from v2tatc_data.voice import clips
from v2tatc_data.voice.decode import MONO, decode
from v2tatc_data.voice.flac import to_flac


def stored(dataset):
    return {name: content for name, content in files_of(dataset).items() if "/" in name}


@pytest.fixture(scope="module")
def withheld(small_dataset, tmp_path_factory):
    folder = tmp_path_factory.mktemp("withheld") / "dataset"
    publish(small_dataset, folder, "1.0.0", withhold=["audio", "tracks"])
    return folder


def test_the_withheld_dataset_loads_with_its_times_and_checksums(withheld, small_dataset):
    train = datasets.load_dataset(str(withheld), split="train")
    assert (
        train["trajectory_ms"]
        == scan(small_dataset, "pairs").filter(split="train").collect()["trajectory_ms"].to_list()
    )
    assert len(set(train["audio_sha256"])) == len(train)
    assert "v2tatc restore" in (withheld / "README.md").read_text()
    with pytest.raises(V2tatcError, match="restore"):
        split(withheld, withheld.with_name("other"))


def test_restoring_one_source_and_then_the_other_gives_the_built_shards(
    withheld, small_capture, small_dataset, tmp_path
):
    capture = shutil.copytree(small_capture, tmp_path / "capture")
    (capture / "adsb").rename(tmp_path / "adsb")
    assert restore(withheld, capture, tmp_path / "half", only="audio", workers=1).withheld == ("tracks",)
    (capture / "adsb").mkdir()
    (tmp_path / "adsb").rename(capture / "adsb" / "filed differently")
    restore(tmp_path / "half", capture, tmp_path / "full", workers=1)
    assert stored(tmp_path / "full") == stored(small_dataset)
    assert read_manifest(tmp_path / "full").airspaces == read_manifest(small_dataset).airspaces


def test_clips_that_a_build_left_in_the_cache_need_no_decoding(
    withheld, small_capture, small_dataset, tmp_path, monkeypatch
):
    monkeypatch.setattr(restore_audio, "decode", None)
    monkeypatch.setattr(clips, "decode", None)
    restore(withheld, small_capture, tmp_path / "out", workers=1)
    assert stored(tmp_path / "out") == stored(small_dataset)


@pytest.mark.parametrize("cache", ["empty", "of clips cut without the transcripts", "of wrong samples"])
def test_the_shards_are_the_built_ones_whatever_the_cache_holds(
    withheld, small_capture, small_dataset, tmp_path, monkeypatch, cache
):
    monkeypatch.setenv("V2TATC_CACHE", str(tmp_path / "cache"))
    ignored = shutil.ignore_patterns("*.srt") if "transcripts" in cache else None
    capture = shutil.copytree(small_capture, tmp_path / "capture", ignore=ignored)
    with monkeypatch.context() as patch:
        if "wrong" in cache:
            patch.setattr(clips, "to_flac", lambda samples: to_flac(samples / 2))
        if cache != "empty":
            inspect(capture, workers=1)
    restore(withheld, capture, tmp_path / "out", workers=1)
    assert stored(tmp_path / "out") == stored(small_dataset)


def test_a_clip_that_differs_from_its_published_checksum_is_refused(withheld, small_capture, tmp_path):
    def misstate(_, rows):
        if "audio_sha256" in rows.column_names:
            return rows.set_column(rows.column_names.index("audio_sha256"), "audio_sha256", rows["id"])

    edit_shards(dataset := shutil.copytree(withheld, tmp_path / "dataset"), misstate)
    with pytest.raises(V2tatcError, match="does not give the samples"):
        restore(dataset, small_capture, tmp_path / "out", workers=1)


def test_files_that_are_missing_or_changed_are_named_and_nothing_is_written(withheld, small_capture, tmp_path):
    capture = shutil.copytree(small_capture, tmp_path / "capture")
    first, second = sorted(capture.glob("*/*.mp3"))[:2]
    tracks = next(path for path in sorted((capture / "adsb").rglob("*")) if path.is_file())
    first.unlink()
    tracks.unlink()
    second.write_bytes(second.read_bytes()[:-500])
    with pytest.raises(V2tatcError, match="lacks 3 of the raw files") as raised:
        restore(withheld, capture, tmp_path / "out")
    assert all(path.relative_to(capture).as_posix() in str(raised.value) for path in (first, second, tracks))
    assert not (tmp_path / "out").exists()


def test_a_full_dataset_has_nothing_to_restore(small_dataset, small_capture, tmp_path):
    with pytest.raises(V2tatcError, match="withholds nothing"):
        restore(small_dataset, small_capture, tmp_path / "out")


def test_a_clip_across_files_centred_windows_and_a_polygon_are_restored(
    small_capture, small_dataset, tmp_path, monkeypatch
):
    call = (
        scan(small_dataset, "pairs")
        .sort(pl.col("start_ms") - pl.col("end_ms"))
        .drop("audio")
        .collect()
        .row(0, named=True)
    )
    samples, source = decode(small_capture / call["recording"]).channels[MONO], small_capture / call["recording"]
    first, cut = max(0, call["start_sample"] - 8000), call["start_sample"] + 16_000
    capture = tmp_path / "capture"
    shutil.copytree(small_capture / "adsb", capture / "adsb")
    (capture / source.parent.name).mkdir()
    for start, end in ((first, cut), (cut, call["end_sample"] + 8000)):
        time = pl.from_epoch(pl.Series([call["start_ms"] + (start - call["start_sample"]) // 16]), "ms")
        path = capture / source.parent.name / f"feed-{time.dt.strftime('%Y%m%dT%H%M%S%.3fZ')[0]}.flac"
        soundfile.write(path, samples[start:end], 16_000)
        path.with_suffix(".srt").write_text(f"1\n00:00:00,000 --> 00:00:30,000\n{call['text']}\n")
    recipe = load_recipe(small_capture / "recipe.toml")
    recipe = recipe.model_copy(update={"window": recipe.window.model_copy(update={"centre": True})})
    corners = [[-124, 36], [-121, 36], [-121, 39], [-124, 39], [-124, 36]]
    (tmp_path / "area.geojson").write_text(json.dumps({"type": "Polygon", "coordinates": [corners]}))
    recipe = recipe.model_copy(update={"area": Area(geojson=tmp_path / "area.geojson")})
    dataset = build(capture, tmp_path / "dataset", recipe=recipe, workers=1).path
    assert scan(dataset, "transmissions").collect()["end_sample"].max() > cut - first
    publish(dataset, tmp_path / "published", "1.0.0", withhold=["both"])
    with pytest.raises(V2tatcError, match=r"polygon area\.geojson"):
        restore(tmp_path / "published", capture, tmp_path / "restored")
    with monkeypatch.context() as patch:
        patch.setattr(restore_audio, "decode", None)
        restore(tmp_path / "published", capture, tmp_path / "from the cache", recipe=recipe, workers=1)
    monkeypatch.setenv("V2TATC_CACHE", str(tmp_path / "empty"))
    restore(tmp_path / "published", capture, tmp_path / "restored", recipe=recipe, workers=1)
    assert stored(tmp_path / "restored") == stored(tmp_path / "from the cache") == stored(dataset)
