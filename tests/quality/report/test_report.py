import csv
import shutil
from base64 import b64decode
from io import BytesIO

import numpy as np
import pytest
import soundfile

from tests.quality.damage import edit_columns, with_few_clips, withhold
from v2tatc_data.dataset.manifest import read_manifest
from v2tatc_data.dataset.read import scan
from v2tatc_data.errors import FileError
from v2tatc_data.quality.corrections import Correction, read_corrections
from v2tatc_data.quality.report import report
from v2tatc_data.quality.report.sample import DEFAULT_ROWS, sample_rows
from v2tatc_data.quality.validate import validate
from v2tatc_data.quality.wer import wer
from v2tatc_data.voice.flac import from_flac

HTML = '</script><img src="http://127.0.0.1:9/x" onerror="document.title=1"><b>United</b> & {{ 7 * 7 }} <!--'
FORMULA = '=SUM(1, "2")'


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("the report is tested in a browser: put chromium on PATH to run this")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture(scope="module")
def dataset(small_dataset, tmp_path_factory):
    dataset = with_few_clips(small_dataset, tmp_path_factory.mktemp("report") / "dataset")
    edit_columns(dataset, "pairs", text=lambda rows: [HTML] * len(rows), match_type=lambda rows: [HTML] * len(rows))
    return dataset


@pytest.fixture(scope="module")
def written(dataset):
    return report(dataset, sample=6).path


@pytest.fixture
def visit(browser):
    """Opens a page, and afterwards holds it to having asked for nothing and raised nothing."""
    context, faults = browser.new_context(), []

    def open_page(path):
        page = context.new_page()
        page.on("request", lambda r: r.url == path.as_uri() or r.url.startswith("data:") or faults.append(r.url))
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.goto(path.as_uri())
        return page

    yield open_page
    context.close()
    assert faults == []


def test_the_page_shows_the_dataset_and_plays_a_call_beside_its_track(visit, written, dataset):
    page = visit(written)
    assert page.locator(".tiles b").first.inner_text() == str(sum(read_manifest(dataset).rows("pairs").values()))
    assert page.locator("#findings .badge.passed").count() >= 12
    assert page.evaluate("document.querySelector('.overview svg g').getBBox().width") > 1000
    assert page.locator("#list button").count() == 6
    page.locator("#list button").nth(1).click()
    page.locator("#wave .played").first.wait_for()
    assert page.locator("#plan .now").is_visible()


def test_the_pages_audio_is_the_rows_clip(dataset):
    (item,) = sample_rows(dataset, read_manifest(dataset), "pairs", 1, 0, doubtful=False)
    clip = from_flac(scan(dataset, "pairs").filter(id=item["id"]).collect()["audio"][0]["bytes"])
    played, rate = soundfile.read(BytesIO(b64decode(item["mp3"])))
    assert rate == 16_000
    assert np.corrcoef(clip, played[: len(clip)])[0, 1] > 0.98


def test_a_transcript_holding_html_is_shown_as_text(visit, written):
    page = visit(written)
    assert page.locator("#transcript").text_content() == HTML
    assert page.locator(".ranking span", has_text="<b>United</b>").count() == 1
    assert page.locator("img").count() == 0
    assert page.title().endswith("dataset report")


def test_marks_outlast_a_reload_and_download_as_labels_that_every_reader_takes(visit, written, dataset, tmp_path):
    page = visit(written)
    items = page.evaluate("DATA.items")
    page.locator("#list button").first.click()
    for key in "rtjwjw":
        page.keyboard.press(key)
    page.fill("#truth", "zzz 12")
    page.locator("#list button").nth(3).click()
    page.fill("#text", FORMULA)
    page.reload()
    assert page.inner_text("#progress") == "1 right, 2 wrong, 2 texts checked"
    with page.expect_download() as download:
        page.click("#download")
    download.value.save_as(labels := tmp_path / "labels.csv")

    with labels.open(encoding="utf-8-sig", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == [HTML, "", "", "'" + FORMULA]
    corrections = [Correction(HTML, items[0]["callsign"]), Correction(unlink=True), Correction(callsign="ZZZ12")]
    expected = dict(zip((item["id"] for item in items), [*corrections, Correction(FORMULA)], strict=False))
    assert read_corrections(labels) == expected
    score = validate(dataset, labels).labels
    assert (score.right, score.pairs) == (1, 3)
    assert wer(labels, dataset).wer > 0


@pytest.mark.parametrize(("source", "hidden", "shown"), [("audio", "player", "flight"), ("tracks", "flight", "player")])
def test_a_dataset_that_withholds_a_source_shows_the_rest(visit, dataset, tmp_path, source, hidden, shown):
    withhold(copy := shutil.copytree(dataset, tmp_path / "dataset"), source)
    page = visit(report(copy, sample=2, checks=False).path)
    assert page.locator(f"#{hidden}").is_hidden()
    assert page.locator(f"#{shown}").is_visible()


def test_a_damaged_dataset_still_gets_a_page_that_says_what_is_wrong(visit, dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "dataset")
    nowhere = {"trajectory_geodetic": lambda rows: np.full((len(rows), 14, 3), np.nan)}
    edit_columns(copy, "pairs", audio=lambda rows: [b"garbage"] * len(rows), **nowhere)
    page = visit(report(copy, sample=2).path)
    assert page.locator(".tiles a").inner_text().split() == ["Failed", "audio,", "physics"]


def test_doubtful_takes_the_least_confident_links(dataset):
    def confidences(count, doubtful):
        rows = sample_rows(dataset, read_manifest(dataset), "pairs", count, 0, doubtful=doubtful)
        return [row["link_confidence"] for row in rows]

    assert confidences(2, True) == sorted(confidences(100, False))[:2]


def test_long_clips_shrink_the_sample_rather_than_grow_the_page(dataset, tmp_path):
    copy = shutil.copytree(dataset, tmp_path / "dataset")
    edit_columns(copy, "pairs", end_sample=lambda rows: rows["start_sample"].to_numpy() + 1000 * 16_000)
    assert report(copy, sample=DEFAULT_ROWS, checks=False).sampled == 2


def test_the_page_never_takes_the_place_of_another_kind_of_file(dataset):
    with pytest.raises(FileError, match=r"\.html"):
        report(dataset, dataset / "manifest.json")
