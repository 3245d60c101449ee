"""The main job: a capture in, a dataset out."""

from collections.abc import Mapping
from pathlib import Path

from v2tatc_data.cache import key_of, sha256_of
from v2tatc_data.dataset.folder import claim
from v2tatc_data.dataset.manifest import Manifest
from v2tatc_data.dataset.write import is_current, write_dataset
from v2tatc_data.pipeline.keys import build_code, recipe_key
from v2tatc_data.pipeline.refusals import require_apart, require_inputs
from v2tatc_data.pipeline.stages import stage_capture
from v2tatc_data.pipeline.summary import Built, summarise
from v2tatc_data.pipeline.survey import Survey, recipe_for, survey_capture
from v2tatc_data.pipeline.workers import open_workers
from v2tatc_data.quality.corrections import Correction, read_corrections
from v2tatc_data.recipe import Recipe
from v2tatc_data.tracks.ingest import track_checksums
from v2tatc_data.voice.whisper.models import ModelInfo, prepare_model


def build(
    capture: Path | str,
    out: Path | str,
    *,
    recipe: Recipe | Path | str | None = None,
    model: Path | str | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    corrections: Path | str | None = None,
    progress: bool = False,
) -> Built:
    """Make `out` the dataset of `capture`. Only what changed since an earlier build is worked out again."""
    root = Path(capture).absolute()
    require_apart(root, Path(out))
    settings = _with_model(recipe_for(root, recipe), model)
    fixes = read_corrections(corrections) if corrections else {}
    survey = survey_capture(root, settings)
    require_inputs(survey)
    with claim(out) as previous:
        untranscribed = any(recording.transcript is None for recording in survey.recordings)
        whisper = prepare_model(settings.transcription) if untranscribed else None
        key = _build_key(survey, settings, whisper, fixes)
        if previous and is_current(out, previous, key):
            return summarise(Path(out), previous, previous, transcribed=0)
        with open_workers(workers, scheduler, [root, Path(out).absolute().parent], progress=progress) as pool:
            staged = stage_capture(survey, settings, _earlier_recipe(previous), whisper, fixes, key, pool)
            manifest = write_dataset(Path(out).absolute(), staged.parts, staged.facts, pool.run)
    return summarise(Path(out), manifest, previous, staged.transcribed)


def _with_model(recipe: Recipe, model: Path | str | None) -> Recipe:
    """A model in a folder gets its full path, for workers that start elsewhere."""
    name = str(model or recipe.transcription.model)
    revision = recipe.transcription.revision if name == recipe.transcription.model else None
    update = {"model": str(Path(name).absolute()) if Path(name).is_dir() else name, "revision": revision}
    return recipe.model_copy(update={"transcription": recipe.transcription.model_copy(update=update)})


def _earlier_recipe(previous: Manifest | None) -> Recipe | None:
    return previous.builds[-1].recipe if previous and previous.builds else None


def _build_key(survey: Survey, recipe: Recipe, whisper: ModelInfo | None, fixes: Mapping[str, Correction]) -> str:
    recordings = [(r.name, r.sha256, r.transcript_sha256) for r in survey.recordings]
    metars = [(path.relative_to(survey.root).as_posix(), _checksum(path)) for path in survey.metar_files]
    files = len(survey.track_files), track_checksums(survey.track_files, survey.root), metars
    settings = recipe_key(recipe, *(Recipe.model_fields.keys() - {"transcription", "capture"}))
    left_out = repr(survey.skipped), len(survey.ignored)
    return key_of(build_code(), settings, whisper and whisper.key, recordings, files, left_out, repr(fixes))


def _checksum(path: Path) -> str | None:
    try:
        return sha256_of(path)
    except OSError:
        return None  # Its reader skips it, and says why.
