"""A build as its user meets it, on a simulated capture with subtitles."""

import csv
import json
import re
import shutil
from io import BytesIO

import pytest
import soundfile
from datasets import concatenate_datasets, load_dataset

from v2tatc_data import build, inspect, simulate
from v2tatc_data.cache import cache_root
from v2tatc_data.dataset.manifest import read_manifest
from v2tatc_data.dataset.read import scan
from v2tatc_data.errors import FileError
from v2tatc_data.quality.labels import score_labels
from v2tatc_data.recipe import load_recipe
from v2tatc_data.recipe.audio import Feed
from v2tatc_data.recipe.tracks import Window


@pytest.fixture
def capture(small_capture, tmp_path):
    return shutil.copytree(small_capture, tmp_path / "capture")


def recordings(capture):
    return sorted(capture.rglob("*.mp3"))


def changed(capture, **settings):
    return load_recipe(capture / "recipe.toml").model_copy(update=settings)


def test_load_dataset_opens_pairs_whose_clips_match_their_times(small_dataset):
    splits = load_dataset(str(small_dataset))
    assert list(splits) == ["train", "validation", "test"]
    for row in concatenate_datasets(list(splits.values())):
        clip = soundfile.info(BytesIO(row["audio"]["bytes"]))
        assert (clip.samplerate, clip.frames) == (16_000, row["end_sample"] - row["start_sample"])
        assert 0 <= clip.duration - (row["end_ms"] - row["start_ms"]) / 1000 <= 0.751
        assert row["trajectory_ms"][9] - row["start_ms"] == row["track_offset_ms"]
        assert abs(row["track_offset_ms"]) <= 60_000
        assert row["metar_ms"] <= row["start_ms"]


def test_the_links_are_the_true_ones(small_capture, small_dataset):
    score = score_labels(small_dataset, small_capture / "truth" / "labels.csv")
    assert score.precision >= 0.98
    assert score.recall >= 0.75


def test_an_unchanged_capture_is_not_built_again(small_capture, small_dataset):
    assert build(small_capture, small_dataset).unchanged


def test_a_changed_track_file_is_built_again(capture, tmp_path):
    build(capture, tmp_path / "out", workers=1)
    tracks = max(path for path in (capture / "adsb").rglob("*") if path.is_file())
    tracks.write_bytes(tracks.read_bytes()[:-1])
    assert not build(capture, tmp_path / "out", workers=1).unchanged


def test_corrupt_files_are_named_and_the_rest_is_built(capture, tmp_path):
    broken = recordings(capture)[0]
    broken.write_bytes(b"<html>403 Forbidden</html>")
    shutil.copy(recordings(capture)[1], broken.with_name("untimed.mp3"))
    (capture / "adsb" / "cut.json").write_text('{"ac": [{"hex": "a0')
    built = build(capture, tmp_path / "out", workers=1)
    assert {each.path.split("/")[-1] for each in built.skipped} == {broken.name, "untimed.mp3", "cut.json"}
    assert built.recordings == 11
    assert built.pairs > 100


def test_a_later_build_keeps_the_origin_and_says_what_left(capture, tmp_path):
    (capture / "recipe.toml").unlink()
    first = build(capture, tmp_path / "out", workers=1)
    origin = read_manifest(first.path).builds[0].recipe.origin
    for folder in capture.glob("ksfo_*"):
        folder.rename(folder.with_name(folder.name.replace("ksfo", "koak")))
    second = build(capture, tmp_path / "out", workers=1)
    assert (first.airspace, second.airspace) == ("ksfo", "ksfo")
    assert read_manifest(second.path).builds[0].recipe.origin == origin
    assert len(second.removed_recordings) == 12
    assert set(load_dataset(str(second.path), split="train")["feed"]) == {"koak_app", "koak_twr"}


def test_a_new_window_changes_the_trajectories_and_keeps_the_ids(small_capture, small_dataset, tmp_path):
    out = build(
        small_capture, tmp_path / "out", recipe=changed(small_capture, window=Window(before=3, after=1)), workers=1
    ).path
    before, after = (scan(each, "pairs").select("id", "trajectory").collect() for each in (small_dataset, out))
    assert after["trajectory"].to_numpy().shape[1:] == (5, 6)
    assert set(after["id"]) == set(before["id"])


def test_a_stated_clock_offset_moves_the_times_and_keeps_the_ids(small_capture, small_dataset, tmp_path):
    recipe = changed(small_capture, feeds={"ksfo_twr": Feed(clock_offset_s=2)})
    out = build(small_capture, tmp_path / "out", recipe=recipe, workers=1).path
    rows = scan(small_dataset, "transmissions").join(scan(out, "transmissions"), on="id")
    moved = rows.select("feed", "start_ms", "start_ms_right").collect()
    assert {(feed, later - earlier) for feed, earlier, later in moved.rows()} == {("ksfo_twr", 2000), ("ksfo_app", 0)}


def test_corrections_fix_text_and_links(small_capture, small_dataset, tmp_path):
    pairs = scan(small_dataset, "pairs").select("id", "callsign", "flight_id", "start_ms", "split").collect()
    pairs = pairs.filter(split="train").sort("start_ms").rows(named=True)
    reworded, unlinked, moved = pairs[10:13]
    other = next(row for row in pairs[13:] if row["callsign"] != moved["callsign"])
    with (tmp_path / "fixes.csv").open("w") as file:
        rows = [
            (reworded["id"], "", "", "say again"),
            (unlinked["id"], "wrong", "", ""),
            (moved["id"], "wrong", other["callsign"], ""),
        ]
        csv.writer(file).writerows([("id", "verdict", "callsign", "text"), *rows, ("gone", "wrong", "", "")])
    built = build(small_capture, tmp_path / "out", corrections=tmp_path / "fixes.csv", workers=1)
    after = {row["id"]: row for row in scan(built.path, "transmissions").collect().rows(named=True)}
    assert (after[reworded["id"]]["text"], after[reworded["id"]]["text_source"]) == ("say again", "corrected")
    assert after[unlinked["id"]]["callsign"] is None
    assert (after[moved["id"]]["flight_id"], after[moved["id"]]["match_type"]) == (other["flight_id"], "corrected")
    assert built.dropped["corrections"] == {"id that no row has": 1}


def move_a_year(capture):
    for path in capture.glob("ksfo_*/*"):
        path.rename(path.with_name(path.name.replace("2026", "2025")))


def drop_the_times(capture):
    for number, path in enumerate(recordings(capture)):
        path.unlink()
        soundfile.write(path.with_name(f"{number}.wav"), [0.0] * 800, 8000)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (move_a_year, r"audio \(2025-.*tracks \(2026-.*do not overlap in time"),
        (drop_the_times, "no start time in its name or tags"),
        (lambda capture: shutil.rmtree(capture / "adsb"), "has no tracks"),
        (lambda capture: (capture / "recipe.toml").write_text("[windw]"), "did you mean window"),
        (shutil.rmtree, "is not a folder"),
    ],
)
def test_a_capture_that_cannot_be_built_says_why_and_leaves_nothing(capture, tmp_path, damage, message):
    damage(capture)
    with pytest.raises(FileError, match=message):
        build(capture, tmp_path / "out", model="openai/whisper-tiny", workers=1)
    assert not (tmp_path / "out").exists()


def test_neither_a_strangers_folder_nor_the_capture_is_written_to(small_capture, tmp_path, cli):
    (tmp_path / "thesis.txt").write_text("mine")
    refused = cli("build", small_capture, tmp_path)
    assert (refused.returncode, [path.name for path in tmp_path.iterdir()]) == (2, ["thesis.txt"])
    assert "is not a v2tatc dataset" in refused.stderr
    assert "Traceback" not in refused.stderr
    with pytest.raises(FileError, match="never writes into a capture"):
        build(small_capture, small_capture / "out")


def test_inspect_reads_an_incomplete_capture(capture, cli):
    shutil.rmtree(capture / "adsb")
    found = json.loads(cli("inspect", capture, "--json", "--workers", 1).stdout)
    first = found["recordings"][0]
    assert (len(found["recordings"]), first["feed"], first["start_ms"]) == (12, "ksfo_app", 1_772_463_600_000)
    assert first["duration_s"] == pytest.approx(330, abs=4)
    assert found["problems"] == ["There are no tracks in adsb/."]


def test_every_simulated_call_becomes_one_transmission(small_capture):
    with (small_capture / "truth" / "calls.csv").open() as file:
        calls = list(csv.DictReader(file))
    assert sum(each.transmissions for each in inspect(small_capture, workers=1).recordings) == len(calls)


def test_a_new_day_leaves_the_work_and_the_rows_of_the_old_one_alone(tmp_path):
    capture, out = tmp_path / "capture", tmp_path / "out"
    simulate(capture, feeds=1, days=2, recordings=3, file_minutes=4, overlap_s=20, sample_rate=8000, seed=4)
    later = [path for path in capture.rglob("*") if path.is_file() and re.search("Mar-03|2026-?03-?03", str(path))]
    hidden = {path: path.rename(path.with_name(f".{path.name}")) for path in later}
    before = scan(build(capture, out, workers=1).path, "pairs").collect()
    entries = {kind: set((cache_root() / kind).glob("*/")) for kind in ("clips", "links", "rows")}
    for path, away in hidden.items():
        away.rename(path)
    after = scan(build(capture, out, workers=1).path, "pairs").collect()
    assert [len(set((cache_root() / kind).glob("*/")) - old) for kind, old in entries.items()] == [3, 3, 3]
    assert after.height > before.height
    assert after.filter(after["id"].is_in(before["id"].implode())).sort("id").equals(before.sort("id"))
