"""The steps of a build, in order, up to rows staged in the cache."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from v2tatc_data.dataset.manifest import BuildFacts, Model, Recording
from v2tatc_data.dataset.write import Parts
from v2tatc_data.errors import FileError
from v2tatc_data.linking.clock import REACH_S, ClockEstimate
from v2tatc_data.linking.decoys import DecoyCounts, LinkQuality, estimate_false_links
from v2tatc_data.pipeline.airspace import load_airspace
from v2tatc_data.pipeline.hearing import hear_all, segment_all, settle_clocks
from v2tatc_data.pipeline.pairing import Job, Paired, Shared, pair_recording
from v2tatc_data.pipeline.refusals import Span, hull, nothing_usable, require_overlap
from v2tatc_data.pipeline.survey import Survey
from v2tatc_data.pipeline.views import stage_weather, stage_windows
from v2tatc_data.pipeline.workers import Workers
from v2tatc_data.quality.corrections import Correction
from v2tatc_data.recipe import Recipe
from v2tatc_data.voice.records import SAMPLE_RATE
from v2tatc_data.voice.seams import Take
from v2tatc_data.voice.transcribe import Ear, Heard
from v2tatc_data.voice.whisper.models import ModelInfo, gpu_count
from v2tatc_data.weather.store import WeatherStore, load_weather
from v2tatc_data.work import Run


@dataclass(frozen=True)
class Staged:
    parts: Parts
    facts: BuildFacts
    transcribed: int


def stage_capture(
    survey: Survey,
    recipe: Recipe,
    earlier: Recipe | None,
    whisper: ModelInfo | None,
    corrections: Mapping[str, Correction],
    build_key: str,
    workers: Workers,
) -> Staged:
    recipe, raw, store = load_airspace(survey, recipe, earlier, workers.run)
    audio = segment_all(survey.recordings, workers.run)
    if not audio.takes:
        raise nothing_usable(survey.root, "audio", survey.skipped + audio.skipped)
    stated = [_span(take, round((recipe.feed(take.feed).clock_offset_s or 0) * 1000)) for take in audio.takes]
    require_overlap(survey.root, stated, store.flights(), slack_ms=REACH_S * 1000)

    ear, run_with_model = _ear(whisper, recipe, audio.takes, workers)
    heard = hear_all(audio.takes, recipe, ear, run_with_model, workers.bars)
    clocks = settle_clocks(heard, store, recipe, workers.run)
    spans = [_span(take, clocks[take.feed].offset_ms) for take in audio.takes]
    require_overlap(survey.root, spans, store.flights())

    weather = load_weather(survey.metar_files, survey.root, recipe, hull(spans))
    jobs = list(_jobs(heard, clocks, weather))
    paired = _pair_all(Shared(store, recipe, ear, corrections), jobs, workers.run, run_with_model)
    dropped = sum((each.dropped for each in paired), audio.dropped)
    if not any(each.tables for each in paired):
        raise FileError(survey.root, f"has no speech in its audio. Dropped: {dict(dropped) or 'nothing'}.")

    unmet = corrections.keys() - {id_ for each in paired for id_ in each.corrected}
    counts = {"audio": dropped, "tracks": raw.dropped + store.dropped, "weather": weather.dropped}
    counts["files"] = Counter({"not audio, its transcript, tracks or weather": len(survey.ignored)})
    counts["corrections"] = Counter({"id that no row has": len(unmet)})
    facts = BuildFacts(
        recipe=recipe,
        build_key=build_key,
        model=whisper and Model(name=whisper.name, revision=whisper.revision, key=whisper.key),
        recordings=tuple(_recording(take, clocks[take.feed]) for take in audio.takes),
        inputs=raw.inputs,
        track_formats=tuple(raw.formats),
        dropped={stage: dict(sorted((+counter).items())) for stage, counter in counts.items() if +counter},
        skipped=tuple(sorted([*survey.skipped, *audio.skipped, *raw.skipped, *weather.skipped])),
        clocks=clocks,
        link_quality=_link_quality(audio.takes, paired).model_dump(),
    )
    calls = {
        name: [each.tables[name] for each in paired if name in each.tables]
        for name in ("pairs", "unpaired", "instructions")
    }
    windows = stage_windows(store, recipe, workers.run)
    parts = Parts(tracks=store.parts, weather=stage_weather(weather, recipe), windows=windows, **calls)
    return Staged(parts, facts, sum(each.fresh for each in heard))


def _span(take: Take, offset_ms: int) -> Span:
    return take.source.recording.start_ms + offset_ms, take.source.end_ms + offset_ms


def _needs_model(take: Take) -> bool:
    return take.source.recording.transcript is None


def _ear(whisper: ModelInfo | None, recipe: Recipe, takes: Sequence[Take], workers: Workers) -> tuple[Ear | None, Run]:
    untranscribed = sum(map(_needs_model, takes))
    if not whisper or not untranscribed:
        return None, workers.run
    run, threads = workers.for_model(untranscribed, gpu_count(recipe.transcription), whisper.size_bytes)
    return Ear(recipe.transcription, whisper.key, threads), run


def _jobs(heard: Sequence[Heard], clocks: Mapping[str, ClockEstimate], weather: WeatherStore) -> Iterator[Job]:
    """Each job carries only the weather that it can use, so that a new day changes no old job."""
    stale_ms = round(weather.settings.max_age_min * 60_000)
    for index, each in enumerate(heard):
        offset_ms = clocks[each.take.feed].offset_ms
        beside = [*heard[max(index - 1, 0) : index], *heard[index + 1 : index + 2]]
        start_ms, end_ms = _span(each.take, offset_ms)
        reports = weather.table.filter(pl.col("time_ms").is_between(start_ms - stale_ms, end_ms))
        neighbours = tuple(other for other in beside if other.take.feed == each.take.feed)
        yield Job(each, neighbours, offset_ms, replace(weather, table=reports))


def _pair_all(shared: Shared, jobs: Sequence[Job], run: Run, run_with_model: Run) -> list[Paired]:
    """Only a recording that was recognised can be listened to again."""
    step = partial(pair_recording, shared)
    recognised = iter(list(run_with_model("Linking", step, [job for job in jobs if _needs_model(job.heard.take)])))
    supplied = iter(list(run("Linking supplied text", step, [j for j in jobs if not _needs_model(j.heard.take)])))
    return [next(recognised if _needs_model(job.heard.take) else supplied) for job in jobs]


def _recording(take: Take, clock: ClockEstimate) -> Recording:
    recording = take.source.recording
    return Recording(
        path=recording.name,
        feed=take.feed,
        sha256=recording.sha256,
        start_ms=recording.start_ms,
        duration_s=take.source.sample_count / SAMPLE_RATE,
        clock_offset_ms=clock.offset_ms,
    )


def _link_quality(takes: Sequence[Take], paired: Sequence[Paired]) -> LinkQuality:
    by_feed: defaultdict[str, DecoyCounts] = defaultdict(DecoyCounts)
    for take, each in zip(takes, paired, strict=True):
        by_feed[take.feed] += each.decoys
    return estimate_false_links(by_feed)
