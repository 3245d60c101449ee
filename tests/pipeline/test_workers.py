"""The same bytes wherever the work runs, and whatever dies on the way."""

import os
import random
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from v2tatc_data import build
from v2tatc_data.dataset.manifest import read_manifest
from v2tatc_data.dataset.read import damaged_files
from v2tatc_data.errors import UsageError
from v2tatc_data.pipeline.pools import WorkerError
from v2tatc_data.pipeline.workers import open_workers


def contents(dataset):
    return {path.relative_to(dataset): path.read_bytes() for path in dataset.rglob("*") if path.is_file()}


@pytest.fixture
def cold_cache(small_dataset, tmp_path, monkeypatch):
    monkeypatch.setenv("V2TATC_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def start_build(capture, out):
    command = [sys.executable, "-m", "v2tatc_data", "build", capture, out, "--workers", "2"]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, start_new_session=True)


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def die_unless_marked(mark):
    if mark is not None and not Path(mark).exists():
        if Path(mark).parent.exists():
            Path(mark).touch()
        os._exit(1)
    return mark


def test_a_dead_worker_is_replaced_but_not_for_ever(tmp_path):
    units = [None, str(tmp_path / "mark"), None]
    with open_workers(2) as workers:
        assert list(workers.run("", die_unless_marked, units)) == units
        with pytest.raises(WorkerError, match="died twice"):
            list(workers.run("", die_unless_marked, [None, str(tmp_path / "nowhere" / "mark")]))


def test_killed_and_interrupted_builds_end_in_the_same_bytes(small_capture, small_dataset, cold_cache, tmp_path):
    out = tmp_path / "out"
    for kind, how in (("clips", signal.SIGKILL), ("links", signal.SIGINT), ("windows", signal.SIGKILL)):
        with start_build(small_capture, out) as process:
            wait_for((cold_cache / kind).exists)
            children = psutil.Process(process.pid).children()
            time.sleep(random.Random(kind).uniform(0, 0.02))
            process.send_signal(how)
            complaint = process.communicate()[1]
        assert how == signal.SIGKILL or b"Traceback" not in complaint
        wait_for(lambda children=children: not any(c.is_running() and c.status() != "zombie" for c in children))
        assert not out.exists() or not damaged_files(out, read_manifest(out))
    for entry in sorted(cold_cache.glob("*/*/clips.bin"))[:2]:
        entry.write_bytes(entry.read_bytes()[::-1])
    build(small_capture, out, workers=2)
    assert contents(out) == contents(small_dataset)


@pytest.mark.parametrize(("count", "model_gb", "threads"), [(None, 0.9, 1), (None, 2.0, 2), (2, 2.0, 1)])
def test_a_large_model_gets_fewer_workers_with_more_threads(monkeypatch, count, model_gb, threads):
    monkeypatch.setattr("loky.cpu_count", lambda: 2)
    monkeypatch.setattr(psutil, "virtual_memory", lambda: SimpleNamespace(total=7 << 30))
    with open_workers(count) as workers:
        assert workers.for_model(10, 0, int(model_gb * 1e9))[1] == threads


def test_a_cluster_that_loses_a_worker_gives_the_same_bytes(small_capture, small_dataset, cold_cache, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        victim = cluster.workers[0].pid

        def kill():
            wait_for((cold_cache / "clips").exists)
            os.kill(victim, signal.SIGKILL)

        threading.Thread(target=kill, daemon=True).start()
        build(small_capture, tmp_path / "out", scheduler=cluster.scheduler_address)
        assert not psutil.pid_exists(victim)
        os.environ["V2TATC_CACHE"] = str(tmp_path / "unshared")
        with pytest.raises(UsageError, match=r"do not share .*unshared"):
            build(small_capture, tmp_path / "other", scheduler=cluster.scheduler_address)
    assert contents(tmp_path / "out") == contents(small_dataset)
