import json

import jiwer
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from v2tatc_data.dataset.read import scan
from v2tatc_data.errors import FileError
from v2tatc_data.phraseology.telephony import load_telephony
from v2tatc_data.quality.wer import wer
from v2tatc_data.quality.wer.counting import Counts, count_errors

SAID = {"a": "UAL 1733, climb FL350.", "b": "Delta 52 turn left heading 180"}
HEARD = {
    "b": "delta fifty-two turn left heading one niner zero",
    "a": "United seventeen thirty-three climb flight level three five zero",
}


def table(path, texts, **columns):
    pl.DataFrame({"id": list(texts), "text": list(texts.values()), **columns}).write_csv(path)
    return path


def subtitles(path, *cues):
    path.parent.mkdir(parents=True, exist_ok=True)
    blocks = (f"{n}\n00:00:{a:02},000 --> 00:00:{b:02},000\n{text}\n" for n, (a, b, text) in enumerate(cues, 1))
    path.write_text("\n".join(blocks))
    return path


@pytest.fixture
def reference(tmp_path):
    return table(tmp_path / "reference.csv", SAID)


def test_only_the_wrong_digit_counts(reference, tmp_path):
    result = wer(reference, table(tmp_path / "heard.csv", HEARD))
    assert (result.wer, result.substitutions, result.callsign_accuracy) == (1 / 20, 1, 1)
    assert result.number_accuracy == 3 / 4
    assert result.raw_wer > 1
    assert [(row.id, row.hypothesis) for row in result.worst] == [
        ("b", "delta five two turn left heading one nine  zero")
    ]


def test_the_command_prints_a_summary_or_json(reference, tmp_path, cli):
    heard = table(tmp_path / "heard.csv", HEARD)
    assert json.loads(cli("wer", reference, heard, "--json").stdout)["wer"] == 0.05
    assert "WER difference  -5.0%" in cli("wer", reference, heard, "--against", reference).stdout


sentences = st.lists(
    st.sampled_from(["Climb", "climb,", "FL350", "one", "", "é", "\t", "a\tb", "\xa0"]), max_size=8
).map(" ".join)


@given(st.lists(st.tuples(sentences, sentences), max_size=5))
def test_without_normalisation_the_rates_are_jiwers(pairs):
    said, heard = map(list, zip(("roger", "wilco"), *pairs, strict=True))
    counts = Counts(*count_errors(said, heard, load_telephony(), normalize=False).sum(axis=0))
    assert counts.word_errors / counts.words == pytest.approx(jiwer.wer(said, heard))
    words = jiwer.process_words(said, heard)
    edits = words.substitutions, words.deletions, words.insertions
    assert (counts.substitutions, counts.deletions, counts.insertions) == edits
    assert counts.character_errors / counts.characters == pytest.approx(jiwer.cer(said, heard))


@pytest.mark.parametrize(
    ("heard", "callsigns", "numbers"),
    [
        ("Delta 52 fly heading 180", 1, 2),
        ("Delta 52 heavy fly heading 1800", 1, 1),
        ("Delta 525 fly heading 180", 0, 1),
        ("Delta 52 alpha fly heading 180", 0, 2),
        ("Dealt a 52 fly heading 180", 0, 2),
        ("Delta 180 fly heading 52", 0, 0),
        ("", 0, 0),
    ],
)
def test_a_callsign_or_number_is_right_only_when_whole(heard, callsigns, numbers):
    counts = Counts(*count_errors(["Delta 52 heavy, fly heading 180"], [heard], load_telephony(), True)[0])
    assert (counts.right_callsigns, counts.right_numbers) == (callsigns, numbers)


def test_feeds_intervals_and_a_second_system_are_scored_by_recording(tmp_path):
    ids = [str(number) for number in range(40)]
    places = {"recording": [f"r{n // 5}" for n in range(40)], "feed": ["tower"] * 20 + ["ground"] * 20}
    said = table(tmp_path / "said.csv", dict.fromkeys(ids, "cleared to land now"), **places)
    first = table(tmp_path / "a.csv", {i: "cleared to land" + " now" * (int(i) < 20) for i in ids})
    second = table(tmp_path / "b.csv", {i: "cleared to" + " land" * (int(i) < 20) for i in ids})
    result = wer(said, first, second)
    assert {feed: scores.wer for feed, scores in result.by_feed.items()} == {"ground": 0.25, "tower": 0}
    low, high = result.intervals["wer"]
    assert result.resampled_by == "recording"
    assert low < 0.07 < result.wer < 0.18 < high
    difference = result.comparison.difference
    assert (difference.value, difference.low, difference.high, result.comparison.rows_worse) == (0.25, 0.25, 0.25, 40)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,text\na,x\n", r"heard.csv: lacks 1 id \(b\)"),
        ("id,text\na,x\nb,y\nc,z\n", r"reference.csv: lacks 1 id \(c\)"),
        ("id,text\na,x\nb,y\na,x\n", r"repeats 1 id \(a\)"),
        ("id,text\na,x\n,y\n", "no id"),
        ("id,text\na,x\nb,left, then right\n", "cannot be read"),
        ("id,words\na,x\n", "text"),
        ("id,text\n", "no rows"),
    ],
)
def test_a_table_that_would_skew_the_score_is_refused(reference, tmp_path, content, message):
    (tmp_path / "heard.csv").write_text(content)
    with pytest.raises(FileError, match=message):
        wer(reference, tmp_path / "heard.csv")


def test_a_subset_is_scored_on_request_and_the_rest_is_counted(reference, tmp_path):
    result = wer(reference, table(tmp_path / "heard.csv", {"a": ""}), subset=True)
    assert (result.wer, result.deletions, result.skipped) == (1, 11, {"reference with no hypothesis": 1})


@pytest.mark.parametrize("writer", ["parquet", "ndjson", "json"])
def test_other_kinds_of_table_score_alike(reference, tmp_path, writer):
    path = tmp_path / f"heard.{writer}"
    getattr(pl.DataFrame({"ID": list(HEARD), "Transcript": list(HEARD.values())}), f"write_{writer}")(path)
    assert wer(reference, path).wer == 0.05


def test_labels_from_the_report_score_only_reviewed_text(tmp_path):
    labels = table(tmp_path / "labels.csv", {"a": "'-roger", "b": ""}, verdict=["", "right"])
    result = wer(labels, table(tmp_path / "heard.csv", {"a": "-roger", "b": "x", "c": "y"}))
    assert (result.rows, result.raw_wer, result.skipped) == (1, 0, {"text not reviewed": 1})


def test_subtitles_cut_in_other_places_cost_nothing(tmp_path):
    said = subtitles(tmp_path / "said.srt", (1, 5, "Delta 52, cleared to land"), (10, 11, "roger"))
    heard = subtitles(tmp_path / "heard.srt", (1, 2, "Delta 52"), (2, 6, "cleared to land"), (20, 21, "roger"))
    result = wer(said, heard)
    assert (result.words, result.substitutions, result.deletions, result.insertions) == (7, 0, 1, 1)


def test_folders_of_subtitles_pair_by_name_and_feed(tmp_path):
    for side, ground in (("said", "hold short"), ("heard", "hold on")):
        subtitles(tmp_path / side / "tower" / "noon.srt", (1, 2, "go around"))
        subtitles(tmp_path / side / "ground" / "noon.srt", (1, 2, ground))
    result = wer(tmp_path / "said", tmp_path / "heard")
    assert {feed: scores.wer for feed, scores in result.by_feed.items()} == {"ground": 0.5, "tower": 0}
    subtitles(tmp_path / "said" / "tower" / "night.srt", (1, 2, "roger"))
    with pytest.raises(FileError, match="tower/night"):
        wer(tmp_path / "said", tmp_path / "heard")


def test_a_dataset_is_scored_by_id_and_lends_its_recordings(small_dataset, tmp_path):
    rows = scan(small_dataset, "pairs").filter(split="test").select("id", "text").collect()
    heard = table(tmp_path / "heard.csv", {key: f"{text} roger" for key, text in rows.iter_rows()})
    result = wer(small_dataset, heard, config="pairs", split="test")
    assert (result.insertions, result.deletions, result.resampled_by) == (len(rows), 0, "recording")
    with pytest.raises(FileError, match="lacks"):
        wer(small_dataset, heard)


def test_a_dataset_is_scored_against_subtitles_by_time(small_capture, small_dataset):
    result = wer(small_capture, small_dataset, subset=True)
    assert (result.wer, len(result.by_feed)) == (0, 2)
    assert result.rows == scan(small_dataset, "transmissions").collect().height
    assert result.skipped["cue with no row in the dataset"] > 0
