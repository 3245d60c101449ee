"""Cold builds of simulated captures up to the paper's size, with transcripts supplied.

python -m benchmarks.scale [growth] [cores] [cluster] [kills] [--folder DIR]
"""

import argparse
import contextlib
import functools
import json
import os
import random
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

from benchmarks.cost import V2TATC, Cost, cost_of, wall_s_in_turns
from v2tatc_data import simulate
from v2tatc_data.cache import sha256_of
from v2tatc_data.dataset.manifest import read_manifest
from v2tatc_data.dataset.read import damaged_files, scan
from v2tatc_data.voice.decode import MONO, decode
from v2tatc_data.voice.flac import to_flac

PAPER = {"feeds": 8, "track_format": "opensky", "track_interval_s": 30}
SIZES = {"small": {"recordings": 2}, "tenth": {"recordings": 10}, "full": {"days": 4, "recordings": 24}}
KILLS = 20


def capture_of(folder: Path, size: str) -> Path:
    capture = folder / f"paper-{size}"
    if not capture.exists():
        simulate(capture, **PAPER, **SIZES[size])
    return capture


def rebuild(capture: Path) -> Cost:
    command = *V2TATC, "build", capture, f"{capture}-dataset", "--workers", 2, "--json"
    return cost_of(*command, cache=Path(f"{capture}-cache"), cores=2)


def bare_cpu_s(capture: Path, dataset: Path, processes: int = 1) -> float:
    """Decoding every MP3 and encoding the dataset's clips, and nothing else, on as many processes as the build had."""
    clips = scan(dataset, "transmissions").select("recording", "start_sample", "end_sample").collect()
    files = sorted(capture.glob("*/*.mp3"))
    ranges = [clips.filter(recording=path.relative_to(capture).as_posix()).drop("recording").rows() for path in files]
    with ProcessPoolExecutor(processes, get_context("spawn")) as pool:
        return sum(pool.map(_bare_cpu_s, files, ranges))


def _bare_cpu_s(path: Path, ranges: list[tuple[int, int]]) -> float:
    started = time.process_time()
    samples = decode(path).channels[MONO]
    for start, end in ranges:
        to_flac(samples[start:end])
    return time.process_time() - started


def checksums(dataset: Path) -> dict[Path, str]:
    return {path.relative_to(dataset): sha256_of(path) for path in dataset.rglob("*") if path.is_file()}


@functools.cache
def on_two_cores(capture: Path) -> tuple[Cost, Path, dict[Path, str]]:
    """The cold build that the others are compared with, and its checksums."""
    dataset = Path(f"{capture}-dataset")
    for old in (dataset, f"{capture}-cache"):
        shutil.rmtree(old, ignore_errors=True)
    return rebuild(capture), dataset, checksums(dataset)


def growth(folder: Path) -> None:
    costs = {}
    for size in ("tenth", "full"):
        capture = capture_of(folder, size)
        costs[size], dataset, _ = on_two_cores(capture)
        bare_s = bare_cpu_s(capture, dataset, processes=2)
        built, again = json.loads(costs[size].output), rebuild(capture)
        print(f"{size}: {built['recordings']} recordings, {built['pairs']} pairs: {costs[size]}")
        print(f"  {costs[size].cpu_s / bare_s:.2f} times the bare cost of {bare_s:.0f} CPU s")
        print(f"  unchanged rerun: {again}, {again.cpu_s / costs[size].cpu_s:.1%} of the first", flush=True)
    tenth, full = costs.values()
    print(f"full over tenth: {full.cpu_s / tenth.cpu_s:.1f} in CPU time, {full.peak_mb / tenth.peak_mb:.2f} in memory")


def cores(folder: Path) -> None:
    """The two builds take turns, since a shared host's speed drifts by more than is being measured."""
    capture = capture_of(folder, "full")
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        places = {count: Path(temporary, str(count)) for count in (1, 2)}
        commands = {
            count: ((*V2TATC, "build", capture, place / "dataset", "--workers", count), place / "cache")
            for count, place in places.items()
        }
        wall_s = wall_s_in_turns(commands)
        same = checksums(places[1] / "dataset") == checksums(places[2] / "dataset")
    print(f"one core: {wall_s[1]:.1f} s; two cores: {wall_s[2]:.1f} s")
    print(f"  {wall_s[1] / wall_s[2]:.2f} times as fast; the same bytes: {same}")


def cluster(folder: Path) -> None:
    """One of two Dask workers is killed a third of the way through."""
    from distributed import LocalCluster

    capture = capture_of(folder, "tenth")
    local, _, expected = on_two_cores(capture)
    with tempfile.TemporaryDirectory(dir=folder) as temporary:
        cache, dataset = Path(temporary, "cache"), Path(temporary, "dataset")
        options = {"host": "127.0.0.1", "dashboard_address": None, "env": {"V2TATC_CACHE": str(cache)}}
        with LocalCluster(n_workers=2, threads_per_worker=1, **options) as dask:
            victim = dask.workers[0].pid
            threading.Timer(local.wall_s / 3, os.kill, (victim, signal.SIGKILL)).start()
            cost = cost_of(*V2TATC, "build", capture, dataset, "--scheduler", dask.scheduler_address, cache=cache)
            if dask.workers[0].pid == victim:
                raise SystemExit("no worker was killed")
        print(f"a cluster that lost a worker: {cost.wall_s:.1f} s; the same bytes: {checksums(dataset) == expected}")


def kills(folder: Path) -> None:
    """Half the kills meet a cold cache. The rest meet a warm one and an older dataset, so that many hit the writing."""
    capture = capture_of(folder, "small")
    cold, dataset, expected = on_two_cores(capture)
    cache, rng = Path(f"{capture}-cache"), random.Random(0)
    older = Path(f"{capture}-older")
    shutil.rmtree(older, ignore_errors=True)
    cost_of(*V2TATC, "split", dataset, older, "--by", "feed")
    shutil.rmtree(dataset)
    shutil.rmtree(cache)
    landed = sum(_killed(capture, rng.uniform(0.1, 0.25) * cold.wall_s) for _ in range(KILLS // 2))
    rebuild(capture)
    same = checksums(dataset) == expected
    shutil.rmtree(dataset)
    warm_s = rebuild(capture).wall_s
    while landed < KILLS:
        shutil.rmtree(dataset, ignore_errors=True)
        if landed % 2:
            shutil.copytree(older, dataset)
        after_s = rng.uniform(0.7, 1.0) * warm_s
        if _killed(capture, after_s):
            landed += 1
        else:
            warm_s = after_s  # the build was over by then
    shutil.rmtree(dataset, ignore_errors=True)
    rebuild(capture)
    print(
        f"{landed} kills left no damaged dataset; the same bytes after them: {same and checksums(dataset) == expected}"
    )


def _killed(capture: Path, after_s: float) -> bool:
    dataset = Path(f"{capture}-dataset")
    command = [*V2TATC, "build", str(capture), str(dataset), "--workers", "2"]
    environment = os.environ | {"V2TATC_CACHE": f"{capture}-cache"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(after_s)
        process.kill()
    if dataset.exists() and (damaged := damaged_files(dataset, read_manifest(dataset))):
        raise SystemExit(f"a kill damaged {damaged}")
    if process.returncode > 0:
        raise SystemExit("a build failed after a kill")
    return process.returncode < 0


def main() -> None:
    parts = {"growth": growth, "cores": cores, "cluster": cluster, "kills": kills}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--folder", type=Path, help="where to keep the captures and datasets; they take 35 GB")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        for part in arguments.parts:
            parts[part]((arguments.folder or Path(temporary)).absolute())


if __name__ == "__main__":
    main()
