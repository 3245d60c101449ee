"""The cache stands in for decoding a clip, and for nothing else."""

import os
import shutil
from io import BytesIO

import pytest
import soundfile

from tests.quality.damage import edit_columns, with_few_clips
from v2tatc_data import V2tatcError, audit, publish, report, validate
from v2tatc_data.cache import sha256_of
from v2tatc_data.dataset.manifest import MANIFEST
from v2tatc_data.dataset.read import batches, shard_paths
from v2tatc_data.quality.audit import heard
from v2tatc_data.voice.flac import from_flac


@pytest.fixture(scope="module")
def few_clips(small_dataset, tmp_path_factory):
    return with_few_clips(small_dataset, tmp_path_factory.mktemp("heard") / "dataset")


@pytest.fixture
def dataset(few_clips, tmp_path, monkeypatch):
    monkeypatch.setenv("V2TATC_CACHE", str(tmp_path / "cache"))
    return shutil.copytree(few_clips, tmp_path / "dataset")


@pytest.fixture
def decoded(monkeypatch):
    clips, hear = [], heard._hear
    monkeypatch.setattr(heard, "_hear", lambda fingerprints, flac: clips.append(flac) or hear(fingerprints, flac))
    return clips


def first_clip(dataset):
    return next(batches(dataset, "pairs", ["audio"]))["audio"][0]["bytes"].as_py()


def failed(validation):
    return {check.name for check in validation.checks if check.status == "failed"}


def test_the_checks_and_a_publication_decode_each_clip_once_between_them(dataset, decoded, tmp_path):
    first = validate(dataset)
    assert first.ok
    assert validate(shutil.copytree(dataset, tmp_path / "moved")) == first
    assert audit(dataset).clips["compared"] == len(decoded)
    report(dataset, sample=0)
    publish(dataset, tmp_path / "release", "1.0.0", withhold=["audio"])
    assert len(decoded) == len(set(decoded))


def test_remembered_fingerprints_find_the_same_copies(dataset):
    soundfile.write(quieter := BytesIO(), from_flac(first_clip(dataset)) / 2, 16_000, format="FLAC")
    edit_columns(dataset, "pairs", audio=lambda rows: [quieter.getvalue()] * len(rows))
    first = audit(dataset)
    assert [leak.check for leak in first.leaks] == ["audio"]
    assert audit(dataset) == first


@pytest.mark.parametrize(("owned_up", "checks"), [(False, {"checksums", "audio"}), (True, {"audio"})])
def test_a_dataset_that_passed_fails_once_a_clip_is_damaged_in_place(dataset, tmp_path, owned_up, checks):
    assert validate(dataset).ok
    clip, shard = first_clip(dataset), shard_paths(dataset, "pairs")[0]
    before, stat, manifest = sha256_of(shard), shard.stat(), dataset / MANIFEST
    shard.write_bytes(shard.read_bytes().replace(clip, clip[:2000].ljust(len(clip), b"\0")))
    os.utime(shard, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    if owned_up:
        manifest.write_text(manifest.read_text().replace(before, sha256_of(shard)))
    assert failed(validate(dataset)) == checks
    with pytest.raises(V2tatcError, match="Not published"):
        publish(dataset, tmp_path / "release", "1.0.0")


def test_new_thresholds_apply_to_remembered_clips(dataset, tmp_path):
    assert validate(dataset).ok
    (tmp_path / "strict.toml").write_text("[checks]\nsilence_dbfs = -1\n")
    assert failed(validate(dataset, recipe=tmp_path / "strict.toml")) == {"silence"}


@pytest.mark.parametrize("change", ["damaged cache", "no cache can be made", "other code"])
def test_clips_are_decoded_again_where_the_cache_cannot_serve(dataset, decoded, tmp_path, monkeypatch, change):
    first, clips = validate(dataset), len(decoded)
    if change == "damaged cache":
        for result in (tmp_path / "cache").glob("heard/*/result"):
            result.write_bytes(result.read_bytes()[::-1])
    elif change == "other code":
        monkeypatch.setattr(heard, "_version", lambda: "another")
    else:
        monkeypatch.setenv("V2TATC_CACHE", str(dataset / MANIFEST))
    assert validate(dataset) == first
    assert len(decoded) == 2 * clips > 0
