"""Cutting a published dataset's clips out of the recordings again."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, partial
from pathlib import Path

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from v2tatc_data.dataset.withhold import samples_sha256
from v2tatc_data.errors import FileError
from v2tatc_data.voice.clips import Segmented, already_segmented, segment_recording
from v2tatc_data.voice.decode import decode
from v2tatc_data.voice.flac import Pcm, pcm_from_flac, pcm_to_flac, to_pcm
from v2tatc_data.voice.recordings import Recording
from v2tatc_data.voice.records import Samples
from v2tatc_data.voice.seams import Take, settle_seams
from v2tatc_data.voice.utterances import Utterance, utterances_of
from v2tatc_data.work import Run

_CLIP = ("id", "channel", "start_sample", "end_sample", "audio_sha256")


@dataclass(frozen=True)
class _Job:
    recording: Recording
    following: Recording | None
    clips: list[tuple[str, int, int, int, str]]
    path: Path


def cut_clips(
    shards: Sequence[Path], feeds: Sequence[Sequence[Recording]], folder: Path, run: Run
) -> Callable[[pa.Table], dict[str, pa.Array]]:
    """Put the clips into `folder`, from the cache or else decoded.

    The result gives the `audio` of any rows of the shards. `feeds` holds each feed's recordings in order of time.
    """
    rows = pl.concat(pl.read_parquet(path, columns=[*_CLIP, "recording_sha256"], glob=False) for path in shards)
    wanted = rows.partition_by("recording_sha256", as_dict=True, include_key=False)
    jobs = {
        one.sha256: _Job(one, following, wanted[one.sha256,].select(_CLIP).rows(), folder / one.sha256)
        for feed in feeds
        for one, following in zip(feed, [*feed[1:], None], strict=True)
        if (one.sha256,) in wanted
    }
    return partial(_audio_of, dict(zip(jobs, run("Cutting clips", _cut, list(jobs.values())), strict=True)))


def _audio_of(stores: Mapping[str, Path], rows: pa.Table) -> dict[str, pa.Array]:
    ids, clips = rows["id"].to_pylist(), dict[str, bytes]()
    for sha256 in rows["recording_sha256"].unique().to_pylist():
        found = pq.read_table(stores[sha256], filters=[("id", "in", ids)])
        clips |= dict(zip(found["id"].to_pylist(), found["flac"].to_pylist(), strict=True))
    return {"audio": pa.array([clips[id_] for id_ in ids], pa.binary())}


class _Sources:
    """Where one recording's clips may be found. Nothing is decoded until a clip needs it."""

    def __init__(self, job: _Job) -> None:
        self._path, self._kept = job.recording.path, already_segmented(job.recording)
        self._across = cache(partial(_across_the_seam, job))

    @cached_property
    def _channels(self) -> dict[int, Samples]:
        return decode(self._path).channels

    def candidates(self, channel: int, start: int, end: int) -> Iterator[tuple[Pcm, bytes | None]]:
        """Samples that may be the clip's, the cheapest first, with their FLAC where it exists already."""
        kept = self._kept
        if kept and channel in kept.channels:
            for clip in kept.clips(channel):
                if clip.start <= start and end <= clip.end:
                    yield _part(kept.flac(clip), start - clip.start, end - clip.start)
        if not (kept and end > kept.sample_count) and channel in self._channels:
            yield to_pcm(self._channels[channel][start:end]), None
        for whole in self._across(channel):
            yield _part(whole.flac(), start - whole.start, end - whole.start)


def _part(flac: bytes, start: int, end: int) -> tuple[Pcm, bytes | None]:
    pcm = pcm_from_flac(flac)
    return pcm[start:end], flac if (start, end) == (0, len(pcm)) else None


def _cut(job: _Job) -> Path:
    sources, flacs = _Sources(job), []
    for id_, channel, start, end, sha256 in job.clips:
        for pcm, flac in sources.candidates(channel, start, end):
            if len(pcm) == end - start and samples_sha256(pcm) == sha256:
                flacs.append(flac or pcm_to_flac(pcm))
                break
        else:
            raise FileError(
                job.recording.path,
                f"does not give the samples of clip {id_}, though it is the right file. Restore with the version of "
                "v2tatc-data that the manifest names, and with any transcripts that the build had.",
            )
    table = pa.table({"id": [clip[0] for clip in job.clips], "flac": flacs})
    pq.write_table(table, job.path, compression="none", use_dictionary=False, write_statistics=False)
    return job.path


def _across_the_seam(job: _Job, channel: int) -> list[Utterance]:
    """The transmission that runs on into the next file, joined as a build joins it."""
    sources = [segment_recording(recording) for recording in (job.recording, job.following) if recording]
    takes = [Take(one, channel) for one in sources if isinstance(one, Segmented) and channel in one.channels]
    return [one for one in utterances_of(settle_seams(takes)[0]) if one.continuation] if len(takes) == 2 else []
