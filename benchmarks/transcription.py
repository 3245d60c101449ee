"""A whole cold build against faster-whisper's transcription alone: CPU time, links and word errors.

    python -m benchmarks.transcription --model openai/whisper-small                  the Newark capture
    python -m benchmarks.transcription --model openai/whisper-small --capture DIR    one made by `v2tatc simulate`
    python -m benchmarks.transcription --model openai/whisper-small --clips          word errors on five real clips

Everything runs on one thread. A peer's links come from the same build, with its segments supplied as subtitles.
"""

import argparse
import csv
import json
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import jiwer
import pysubs2
import soundfile

from benchmarks.cost import V2TATC, cost_of
from v2tatc_data import normalize_text
from v2tatc_data.dataset.read import scan
from v2tatc_data.quality.labels import score_labels
from v2tatc_data.recipe.transcription import Transcription
from v2tatc_data.voice.whisper.checkpoint import find_checkpoint
from v2tatc_data.voice.whisper.models import converted, prepare_model
from v2tatc_data.voice.whisper.recogniser import load_recogniser

PEERS = ("stock", "batched")
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": ""}


def build_cpu_s(capture: Path, out: Path, model: str) -> float:
    return cost_of(*V2TATC, "build", capture, out, "--model", model, "--workers", 1).cpu_s


def run_peer(peer: str, model: str, files: list[Path], keep: Path) -> dict[str, Any]:
    """Its `cpu_s`, and its `segments` for each file."""
    kept = keep / f"{peer}.json"
    if not kept.exists():
        folder, draft = converted(find_checkpoint(model), "cuda"), kept.with_suffix(".draft")
        cpu_s = cost_of(sys.executable, "-m", "benchmarks.peers", peer, folder, draft, *files).cpu_s
        kept.write_text(json.dumps({"cpu_s": cpu_s, "segments": list(json.loads(draft.read_text()).values())}))
        draft.unlink()
    return dict(json.loads(kept.read_text()))


def with_subtitles(capture: Path, files: list[Path], segments: list[list[Any]], copy: Path) -> Path:
    shutil.copytree(capture, copy)
    for file, found in zip(files, segments, strict=True):
        cues = [{"start": start_s, "end": end_s, "text": text} for start_s, end_s, text in found]
        pysubs2.load_from_whisper(cues).save(str((copy / file.relative_to(capture)).with_suffix(".srt")))
    return copy


def word_errors(said: Iterable[str], heard: Iterable[str]) -> dict[str, Any]:
    """Over the whole text, so that how it was cut up does not count."""
    reference, hypothesis = (" ".join(map(normalize_text, texts)) for texts in (said, heard))
    return {"wer": round(jiwer.wer(reference, hypothesis), 3), "words": len(reference.split())}


def quality(dataset: Path, labels: Path, said: list[str], heard: Iterable[str]) -> dict[str, Any]:
    score = score_labels(dataset, labels)
    links = {"linked": score.found, "tracked": score.tracked, "wrong": score.pairs - score.right}
    return links | (word_errors(said, heard) if said else {})


def simulated_texts(capture: Path) -> list[str]:
    with (capture / "truth" / "calls.csv").open(newline="") as file:
        calls = sorted(csv.DictReader(file), key=lambda call: (call["feed"], int(call["start_ms"])))
    return [call["text"] for call in calls]


def on_capture(
    model: str, capture: Path, labels: Path, said: list[str], keep: Path, work: Path
) -> Iterator[dict[str, Any]]:
    prepare_model(Transcription(model=model))
    ours_s = build_cpu_s(capture, work / "ours", model)
    heard = scan(work / "ours", "transmissions").sort("feed", "start_ms").select("text").collect()["text"]
    yield {"run": "v2tatc build", "cpu_s": round(ours_s, 1), **quality(work / "ours", labels, said, heard)}
    files = sorted(capture.rglob("*.mp3"))
    for peer in PEERS:
        result = run_peer(peer, model, files, keep)
        supplied = with_subtitles(capture, files, result["segments"], work / f"{peer}-capture")
        build_cpu_s(supplied, work / peer, model)
        texts = [text for found in result["segments"] for _, _, text in found]
        cost = {"cpu_s": round(result["cpu_s"], 1), "times_ours": round(result["cpu_s"] / ours_s, 2)}
        yield {"run": peer, **cost, **quality(work / peer, labels, said, texts)}


def on_clips(model: str, folder: Path, keep: Path) -> Iterator[dict[str, Any]]:
    snippets = json.loads((folder / "manifest.json").read_text())["snippets"]
    files, said = [folder / each["file"] for each in snippets], [each["reference"] for each in snippets]
    clips = [soundfile.read(file, dtype="float32")[0] for file in files]
    recogniser = load_recogniser(Transcription(model=model))
    alone = [recogniser.transcribe([clip])[0] for clip in clips]  # as the peers get them
    for run, transcripts in (("v2tatc, each alone", alone), ("v2tatc, together", recogniser.transcribe(clips))):
        yield {"run": run, **word_errors(said, [transcript.text for transcript in transcripts])}
    for peer in PEERS:
        segments = run_peer(peer, model, files, keep)["segments"]
        yield {"run": peer, **word_errors(said, [text for found in segments for _, _, text in found])}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", default=Transcription().model)
    parser.add_argument("--capture", type=Path, help="simulated, with speech and no overlap between its files")
    parser.add_argument("--clips", action="store_true")
    parser.add_argument("--said", type=Path, help="a text of the Newark capture, a call to a line, for word errors")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the peers' results for this model and input")
    given = parser.parse_args()
    with TemporaryDirectory() as temporary:
        work = Path(temporary)
        os.environ.update(ONE_THREAD, V2TATC_CACHE=str(work / "cache"))
        (keep := given.keep or work).mkdir(parents=True, exist_ok=True)
        if given.clips:
            rows = on_clips(given.model, Path(os.environ["V2TATC_FIELD_DATA"], "us-clips"), keep)
        elif given.capture:
            labels, said = given.capture / "truth" / "labels.csv", simulated_texts(given.capture)
            rows = on_capture(given.model, given.capture, labels, said, keep, work)
        else:
            labels = Path(os.environ["V2TATC_REFERENCE_DATA"], "linking", "newark-labels.csv")
            said = given.said.read_text(encoding="utf-8").splitlines() if given.said else []
            rows = on_capture(given.model, Path(os.environ["V2TATC_FIELD_DATA"], "newark"), labels, said, keep, work)
        for row in rows:
            print(json.dumps(row), flush=True)


if __name__ == "__main__":
    main()
