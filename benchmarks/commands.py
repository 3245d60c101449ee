"""CPU time of every command and public function on a small simulated capture, and on one five times its size.

python -m benchmarks.commands [--folder DIR] [--model ID]

"first" starts from an empty cache. "again" finds what the first run left, or for `restore` what a build left.
In brackets is the time inside the Python function of the same name, which leaves out start-up and most imports.
"""

import argparse
import os
import shutil
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl

import v2tatc_data
from benchmarks.cost import V2TATC, cost_of
from benchmarks.export import FORMATS
from benchmarks.scale import bare_cpu_s, capture_of
from v2tatc_data.cli import app
from v2tatc_data.dataset.read import batches, scan
from v2tatc_data.voice.flac import pcm_from_flac

AIRCRAFT = 60
ELSEWHERE = {"build", "capture", "V2tatcError"}  # the two verbs have benchmarks of their own

Row = tuple[str, ...]
"""What was timed, starting with its public name, and then the figures."""


@dataclass(frozen=True)
class Bench:
    scratch: Path

    def run(self, *arguments: object, cache: Path | None = None) -> str:
        record = self.scratch / "function-cpu-s"
        record.unlink(missing_ok=True)
        command = sys.executable, "-m", "benchmarks.timed_verb", record, *arguments
        cpu_s = cost_of(*command, cache=cache or self.new()).cpu_s
        return f"{cpu_s:6.2f} ({float(record.read_text()):5.2f})"

    def twice(self, *arguments: object, cache: Path | None = None) -> Row:
        """An argument that is a function gives a new value for each run."""
        cache = cache or self.new()
        return tuple(self.run(*(each() if callable(each) else each for each in arguments), cache=cache) for _ in "12")

    def new(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.scratch), "new")


def commands(capture: Path, bench: Bench) -> Iterator[Row]:
    dataset, built, new = bench.scratch / "dataset", bench.new(), bench.new
    recordings = max(1, len(list(capture.glob("*/*.mp3"))) // 8)
    yield "init", bench.run("init", "KSFO", "--out", new())
    yield "simulate", bench.run("simulate", new(), "--feeds", 8, "--recordings", recordings)
    yield "inspect", *bench.twice("inspect", capture, "--workers", 1, cache=built)
    cost_of(*V2TATC, "build", capture, dataset, "--workers", 1, cache=built)
    yield "validate", *bench.twice("validate", dataset)
    yield "audit", *bench.twice("audit", dataset)
    yield "wer", bench.run("wer", dataset, misheard(dataset, bench.scratch / "heard.csv"))
    yield "split", bench.run("split", dataset, new(), "--seed", 1)
    yield "report", *bench.twice("report", dataset, "--out", bench.scratch / "report.html")
    for format in FORMATS:
        yield f"export as {format}", bench.run("export", dataset, new(), "--format", format)
    publish, validated = ("publish", dataset, "--version", "1.0.0", "--withhold"), new()
    releases = {source: new() for source in ("audio", "tracks")}
    first = bench.run(*publish, "audio", releases["audio"], cache=validated)
    yield "publish without audio", first, bench.run(*publish, "audio", new(), cache=validated)
    yield "publish without tracks", "", bench.run(*publish, "tracks", releases["tracks"], cache=validated)
    for source, release in releases.items():
        runs = (bench.run("restore", release, capture, new(), "--workers", 1, cache=each) for each in (new(), built))
        yield f"restore {source}", *runs


def misheard(dataset: Path, table: Path) -> Path:
    """Every text loses a word, since `wer` does not normalise a hypothesis that equals its reference."""
    rows = scan(dataset, "transmissions").select("id", pl.col("text").str.replace(r" \S+", ""))
    rows.collect().write_csv(table)
    return table


def functions(capture: Path, dataset: Path) -> Iterator[Row]:
    """Each in a new process, after its imports."""
    pairs = scan(dataset, "pairs").select("text", "callsign").collect()
    texts, present = pairs["text"].to_list(), pairs["callsign"].unique(maintain_order=True).head(AIRCRAFT).to_list()
    points = v2tatc_data.read_tracks(capture / "adsb").select("latitude", "longitude", pl.lit(0)).to_numpy().T
    calls: dict[str, list[tuple[object, ...]]] = {
        "load_recipe": [(capture / "recipe.toml",)],
        "read_tracks": [(capture / "adsb",)],
        "read_metars": [(path,) for path in (capture / "metar").iterdir()],
        "to_enu": [(*np.ascontiguousarray(points), (37.6, -122.4))],
        "match_callsign": [(text, present) for text in texts],
        "normalize_text": [(text,) for text in texts],
        "parse_instructions": [(text,) for text in texts],
    }
    for name, arguments in calls.items():
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            yield name, *(f"{process.submit(cpu_s_of, name, arguments).result():6.3f}" for _ in "12")


def cpu_s_of(name: str, calls: list[tuple[object, ...]]) -> float:
    function, started = getattr(v2tatc_data, name), time.process_time()
    for arguments in calls:
        function(*arguments)
    return time.process_time() - started


def bare_costs(capture: Path, dataset: Path) -> Iterator[Row]:
    started = time.process_time()
    for rows in batches(dataset, "transmissions", ["audio"]):
        for clip in rows["audio"].to_pylist():
            pcm_from_flac(clip["bytes"])
    yield "bare: decoding the FLAC", f"{time.process_time() - started:6.2f}"
    yield "bare: MP3 to FLAC", f"{bare_cpu_s(capture, dataset):6.2f}"


def rows_of(capture: Path, scratch: Path) -> Iterator[Row]:
    scratch.mkdir()
    yield from commands(capture, Bench(scratch))
    yield from functions(capture, scratch / "dataset")
    yield from bare_costs(capture, scratch / "dataset")
    shutil.rmtree(scratch)


def warm_up(folder: Path) -> None:
    """Compile every module that will be used, as `pip install` does, and see that no public name goes untimed."""
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    os.environ.setdefault("PYTHONPYCACHEPREFIX", str(folder / "bytecode"))
    v2tatc_data.simulate(folder / "capture", feeds=1, recordings=1, file_minutes=5)
    timed = {"demo", *(row[0].split()[0] for row in rows_of(folder / "capture", folder / "warm-up"))}
    if missing := {*v2tatc_data.__all__, *(each.name for each in app.registered_commands)} - ELSEWHERE - timed:
        raise SystemExit(f"not timed: {missing}")


def show(size: str, name: str, first: str, again: str = "") -> None:
    print(f"{size:6} {name:24} {first:16} {again}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="where benchmarks.scale keeps its captures")
    parser.add_argument("--model", help="for `demo`, in place of its own")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        warm_up(folder := Path(temporary))
        print(f"v2tatc --help: {min(cost_of(*V2TATC, '--help').wall_s for _ in range(5)):.2f} s")
        show("", "CPU s", " first", " again")
        for size in ("small", "tenth"):
            for row in rows_of(capture_of((given.folder or folder).absolute(), size), folder / size):
                show(size, *row)
        bench, model = Bench(folder), ("--model", given.model) if given.model else ()
        show("", "demo", *bench.twice("demo", bench.new, *model))


if __name__ == "__main__":
    main()
