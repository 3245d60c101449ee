import pickle

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from tests.tracks.flown import NOON_MS, RECIPE, changed, everything, flight, landing, stored, written
from v2tatc_data.errors import UsageError
from v2tatc_data.tracks import hours, ingest, parts
from v2tatc_data.tracks.ingest import HOUR_MS, ingest_tracks
from v2tatc_data.tracks.place import airport_of, locate_airspace

DAY_MS = 24 * HOUR_MS
LONG = flight(np.arange(-300, 7500, 30), speed=40, climb=0)


def test_a_flight_runs_on_across_files_and_hours(tmp_path):
    stored(tmp_path, LONG[:100])
    store = pickle.loads(pickle.dumps(stored(tmp_path, LONG[90:])))
    assert len(store.parts) == 4
    assert store.flights().rows() == [(f"5110e7-{NOON_MS - 300_000}", "5110e7", "UAL12", *LONG["time_ms"][[0, -1]])]
    assert everything(store)["time_ms"].equals(LONG["time_ms"])
    assert (store.rows, store.dropped) == (260, {"repeated position": 10})
    assert store.between(NOON_MS - 30_000, NOON_MS + 30_000).height == 3


def test_a_callsign_heard_late_names_the_whole_flight(tmp_path):
    rows = everything(stored(tmp_path, changed(LONG, range(200), callsign=None)))
    assert rows["flight_id", "callsign"].unique().rows() == [(f"5110e7-{NOON_MS - 300_000}", "UAL12")]


def test_a_change_of_callsign_behind_a_long_silence_of_it_is_still_a_change(tmp_path):
    rows = changed(changed(LONG, range(60, 200), callsign=None), range(200, 260), callsign="UAL99")
    assert stored(tmp_path, rows).flights()["callsign"].to_list() == ["UAL12", "UAL99"]


def test_glitches_on_the_hour_are_seen_with_their_neighbours(tmp_path):
    store = stored(tmp_path, changed(changed(LONG, [10], callsign="XXX"), [129], latitude=42.0))
    assert (store.flights().height, store.dropped) == (1, {"impossible jump": 1})


def test_a_new_day_costs_that_day_and_moves_nothing(tmp_path, monkeypatch):
    before = stored(tmp_path, landing(-27.0, icao24="aaaaaa"), LONG)
    done = []
    for module, name in ((hours, "_clean_hour"), (parts, "_write_part")):
        step = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, step=step, name=name: (done.append(name), step(*given)))
    after = stored(tmp_path, landing(-20.0, start_ms=NOON_MS + DAY_MS + 600_000))
    assert done == ["_clean_hour", "_write_part"]
    assert after.parts[:-1] == before.parts
    assert after.key_between(0, NOON_MS + 9 * HOUR_MS) == before.key_between(0, NOON_MS + 9 * HOUR_MS)
    assert after.key_between(0, NOON_MS + 2 * DAY_MS) != before.key_between(0, NOON_MS + 2 * DAY_MS)


def test_many_small_files_are_read_in_batches_that_new_files_leave_alone(tmp_path, monkeypatch):
    monkeypatch.setattr(ingest, "_BATCH_FILES", 16)
    files = [written(tmp_path, "api lines", flight([second]), f"{second:03}.json") for second in range(100)]
    earlier, later = ingest_tracks(files[:90], tmp_path, RECIPE), ingest_tracks(files, tmp_path, RECIPE)
    assert 2 < len(later.pieces) < 20
    assert later.pieces[: len(earlier.pieces) - 1] == earlier.pieces[:-1]


def test_a_rerun_opens_no_file_but_sees_one_that_changed(tmp_path, monkeypatch):
    monkeypatch.setattr(ingest, "_SETTLED_NS", -(10**9))
    files = [written(tmp_path, "api lines", flight())]
    first = ingest_tracks(files, tmp_path, RECIPE)
    with monkeypatch.context() as patch:
        patch.setattr(ingest, "sha256_of", None)
        patch.setattr(ingest, "read_files", None)
        assert ingest_tracks(files, tmp_path, RECIPE) == first
    written(tmp_path, "api lines", flight(callsign="UAL13"))
    assert ingest_tracks(files, tmp_path, RECIPE).key != first.key


def test_checksums_taken_for_a_builds_key_are_not_taken_again(tmp_path, monkeypatch):
    monkeypatch.setattr(ingest, "_SETTLED_NS", -(10**9))
    files = [written(tmp_path, "api lines", flight())]
    checksums = ingest.track_checksums(files, tmp_path)
    assert checksums == {files[0].relative_to(tmp_path).as_posix(): ingest.sha256_of(files[0])}
    monkeypatch.setattr(ingest, "sha256_of", None)
    assert ingest_tracks(files, tmp_path, RECIPE).inputs == checksums


def test_a_damaged_part_is_made_again(tmp_path):
    store = stored(tmp_path, flight(icao24="dadada"))
    rows = everything(store)
    store.parts[0].write_bytes(b"damaged")
    assert_frame_equal(everything(stored(tmp_path)), rows)


@pytest.mark.parametrize(
    ("feed", "airport"),
    [
        *[(name, "KEWR") for name in ("kewr_twr", "KEWR-Twr", "kewr2", "kewrtwr", "newark KEWR")],
        *[("sbrf_11835", "SBRF"), ("kjfk9_gnd", "KJFK"), ("tower", None), ("zoa_sfo", None), ("east_feed", None)],
    ],
)
def test_a_feeds_name_gives_its_airport(feed, airport):
    assert airport_of(feed) == airport


@pytest.mark.parametrize(
    ("feeds", "airports"),
    [
        (["klga_twr", "klga_gnd", "kewr_twr"], ("KLGA", "KEWR")),
        (["klga_twr", "kewr_twr"], ("KEWR", "KLGA")),
        (["tower"], ("KEWR",)),
        (["egll_twr"], ("KEWR",)),
        (["ewr_twr"], ("KEWR",)),
    ],
)
def test_an_airspace_is_placed_by_its_feeds_and_else_by_its_tracks(feeds, airports, tmp_path):
    pl.concat([landing(-27.0), flight(icao24="aaaaaa", at=(41, -74))]).write_parquet(tmp_path / "a.parquet")
    place = locate_airspace(ingest_tracks([tmp_path / "a.parquet"], tmp_path, RECIPE), feeds)
    assert (place.name, place.airports) == (airports[0].lower(), airports)
    assert place.origin.latitude == pytest.approx({"KEWR": 40.69, "KLGA": 40.78}[airports[0]], abs=0.01)


def test_nothing_to_go_by_asks_for_an_origin(tmp_path):
    with pytest.raises(UsageError, match="origin"):
        locate_airspace(ingest_tracks([], tmp_path, RECIPE), ["tower"])
