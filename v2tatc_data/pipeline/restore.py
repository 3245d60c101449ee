"""Putting back the audio or the tracks that a published dataset withholds."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow as pa

from v2tatc_data.dataset.card import render_card
from v2tatc_data.dataset.folder import claim, commit, copy_into, earlier_card, start_draft
from v2tatc_data.dataset.manifest import Build, Manifest, Shard
from v2tatc_data.dataset.map import store_map
from v2tatc_data.dataset.parquet import PARTIAL
from v2tatc_data.dataset.read import require_intact
from v2tatc_data.dataset.schema import Withheld
from v2tatc_data.dataset.staging import Staged, rewrite
from v2tatc_data.dataset.survey import CALLS
from v2tatc_data.dataset.withhold import differs, positions_sha256
from v2tatc_data.dataset.write import assemble
from v2tatc_data.errors import FileError, UsageError
from v2tatc_data.pipeline.refusals import require_apart
from v2tatc_data.pipeline.restore_audio import cut_clips
from v2tatc_data.pipeline.restore_tracks import DIFFERENT_TRACKS, tracks_of
from v2tatc_data.pipeline.survey import recipe_for, survey_capture
from v2tatc_data.pipeline.workers import open_workers
from v2tatc_data.recipe import Recipe
from v2tatc_data.tracks.ingest import ingest_tracks, track_checksums
from v2tatc_data.tracks.store import prepare_tracks
from v2tatc_data.voice.recordings import Recording
from v2tatc_data.work import Run

NAMED_FILES = 50

Filler = Callable[[pa.Table], Mapping[str, Any]]


class MissingFiles(FileError):
    """The capture lacks raw files. `files` has them all, by their paths in the capture that was built."""

    def __init__(self, capture: Path, files: Sequence[str]) -> None:
        more = [f"and {len(files) - NAMED_FILES:,} more: see manifest.json"] if len(files) > NAMED_FILES else []
        named = "".join(f"\n  {name}" for name in (*files[:NAMED_FILES], *more))
        super().__init__(capture, f"lacks {len(files):,} of the raw files, or holds them with other content:{named}")
        self.files = tuple(files)


@dataclass(frozen=True)
class Restored:
    out: Path
    restored: tuple[Withheld, ...]
    withheld: tuple[Withheld, ...]
    rows: dict[str, dict[str, int]]


@dataclass(frozen=True)
class _Raw:
    """The files of one build, found by their checksums whatever their names."""

    recipe: Recipe
    feeds: list[list[Recording]]
    track_files: list[Path]
    missing: list[str]


def restore(
    dataset: Path | str,
    capture: Path | str,
    out: Path | str,
    *,
    only: str | None = None,
    recipe: Recipe | Path | str | None = None,
    workers: int | None = None,
    progress: bool = False,
) -> Restored:
    """Write to `out` the dataset as it was built, checked against the published checksums.

    `only` restores "audio" or "tracks" alone. `recipe` is needed only for an area drawn as a polygon.
    """
    published, root = Staged.at(dataset), Path(capture).absolute()
    manifest = published.manifest
    kinds = tuple(kind for kind in manifest.withheld if only in (None, kind))
    if not kinds:
        raise UsageError(f"{dataset} withholds {f'no {only}' if only else 'nothing'}, so there is nothing to restore.")
    require_apart(root, Path(out))
    require_intact(dataset, manifest)
    raws = [_find_raw(build, root, kinds, recipe) for build in manifest.builds]
    if missing := list(dict.fromkeys(name for raw in raws for name in raw.missing)):
        raise MissingFiles(Path(capture), missing)
    with claim(out), open_workers(workers, progress=progress) as pool:
        draft = start_draft(out)
        full = _restored(published, raws, root, kinds, draft, pool.run)
        copy_into(draft, {file.path: published.paths[file.path] for file in full.files if file.path in published.paths})
        commit(out, draft, full, render_card(full, earlier_card(dataset), manifest))
    return Restored(Path(out), kinds, full.withheld, {config: full.rows(config) for config in full.configs})


def _find_raw(build: Build, root: Path, kinds: Sequence[Withheld], given: Recipe | Path | str | None) -> _Raw:
    survey, recipe = survey_capture(root, build.recipe), build.recipe
    feeds: dict[str, list[Recording]] = {}
    track_files, missing = [], []
    if "audio" in kinds:
        held = {recording.sha256: recording for recording in survey.recordings}
        missing += [recording.path for recording in build.recordings if recording.sha256 not in held]
        for recording in sorted(build.recordings, key=lambda recording: recording.start_ms):
            feeds.setdefault(recording.feed, []).extend(filter(None, [held.get(recording.sha256)]))
    if "tracks" in kinds:
        files = {sha256: root / name for name, sha256 in track_checksums(survey.track_files, root).items()}
        wanted = {name: sha256 for name, sha256 in build.inputs.items() if not name.lower().startswith("metar/")}
        unread = {skipped.path for skipped in build.skipped}
        missing += [name for name, sha256 in wanted.items() if sha256 not in files and name not in unread]
        track_files = [files[sha256] for sha256 in dict.fromkeys(wanted.values()) if sha256 in files]
        recipe = _with_polygon(recipe, root, given)
    return _Raw(recipe, list(feeds.values()), track_files, missing)


def _with_polygon(recipe: Recipe, root: Path, given: Recipe | Path | str | None) -> Recipe:
    if not (recipe.area and recipe.area.geojson):
        return recipe
    if not ((area := recipe_for(root, given).area) and area.geojson):
        raise UsageError(f"The tracks were cut to the polygon {recipe.area.geojson}. Give a --recipe that names it.")
    return recipe.model_copy(update={"area": area})


def _restored(
    published: Staged, raws: Sequence[_Raw], root: Path, kinds: Sequence[Withheld], draft: Path, run: Run
) -> Manifest:
    manifest, builds, shards = published.manifest, [], list[Shard]()
    withheld = tuple(kind for kind in manifest.withheld if kind not in kinds)
    (draft / PARTIAL).mkdir()
    for build, raw in zip(manifest.builds, raws, strict=True):
        own = manifest.shards_from(build)
        calls = [published.paths[shard.path] for shard in own if shard.table in CALLS]
        audio = cut_clips(calls, raw.feeds, draft / PARTIAL, run) if "audio" in kinds and calls else None
        store = None
        if "tracks" in kinds:
            store = prepare_tracks(ingest_tracks(raw.track_files, root, raw.recipe, run), raw.recipe, run)
            build = build.model_copy(update={"map": store_map(draft, store.parts, raw.recipe)})
        units = []
        for shard in own:
            fillers: list[Filler] = [audio] if audio and shard.table in CALLS else []
            fillers += [partial(tracks_of, store, raw.recipe, shard.table)] if store and _has_tracks(shard) else []
            units.append((shard, published.paths[shard.path], fillers))
        shards += run("Writing shards", partial(_refill, draft, raw.recipe, withheld), units)
        builds.append(build)
    return assemble(builds, {name: one.assignment for name, one in manifest.airspaces.items()}, shards, withheld)


def _has_tracks(shard: Shard) -> bool:
    return differs(shard.table, (), ("tracks",))


def _refill(
    draft: Path, recipe: Recipe, withheld: Sequence[Withheld], unit: tuple[Shard, Path, Sequence[Filler]]
) -> Shard:
    shard, path, fillers = unit
    if not fillers:
        return shard
    full = rewrite(shard, path, draft, partial(_filled, fillers), recipe.window, withheld)
    if "tracks" not in withheld and shard.tracks_sha256 not in (None, positions_sha256(shard.table, draft / full.path)):
        raise UsageError(DIFFERENT_TRACKS)
    return full


def _filled(fillers: Iterable[Filler], rows: pa.Table) -> dict[str, Any]:
    columns = dict(zip(rows.column_names, rows.columns, strict=True))
    for filler in fillers:
        columns |= filler(rows)
    return columns
