"""What a command costs, with all the processes that it starts."""

import contextlib
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import psutil

V2TATC = (sys.executable, "-m", "v2tatc_data")
TURN_CORE_S = 10
_QUIET = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


@dataclass(frozen=True)
class Cost:
    wall_s: float
    cpu_s: float
    peak_mb: float
    output: str

    def __str__(self) -> str:
        return f"{self.wall_s:7.1f} s, {self.cpu_s:7.1f} CPU s, {self.peak_mb:5.0f} MB"


def cost_of(*command: object, cache: Path | None = None, cores: int | None = None) -> Cost:
    """Memory is the largest sum over the process tree. `cores` pins the command to that many."""
    started, cpu_before, peak = time.perf_counter(), _children_cpu_s(), 0
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as complaints:
        process = _start(command, cache, cores, stdout=output, stderr=complaints)
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in (process, *process.children(True))))
            time.sleep(min(0.2, (time.perf_counter() - started) / 20))
        wall_s = time.perf_counter() - started
        output.seek(0)
        complaints.seek(0)
        if process.returncode:
            print(output.read(), complaints.read(), file=sys.stderr)
            raise subprocess.CalledProcessError(process.returncode, process.args)
        return Cost(wall_s, _children_cpu_s() - cpu_before, peak / 1e6, output.read())


def wall_s_in_turns(commands: dict[int, tuple[Sequence[object], Path]]) -> dict[int, float]:
    """By the number of cores: a command and its cache. Each runs for a few seconds while the others are stopped."""
    wall_s, running = dict.fromkeys(commands, 0.0), dict[int, psutil.Popen]()
    while unfinished := [cores for cores in commands if cores not in running or running[cores].returncode is None]:
        for cores in unfinished:
            started, (command, cache) = time.perf_counter(), commands[cores]
            if cores not in running:
                running[cores] = _start(command, cache, cores, process_group=0, **_QUIET)
            os.killpg(running[cores].pid, signal.SIGCONT)
            try:
                if code := running[cores].wait(TURN_CORE_S / cores):
                    raise subprocess.CalledProcessError(code, running[cores].args)
            except psutil.TimeoutExpired:
                os.killpg(running[cores].pid, signal.SIGSTOP)
            wall_s[cores] += time.perf_counter() - started
    return wall_s


def _start(command: Sequence[object], cache: Path | None, cores: int | None, **options: Any) -> psutil.Popen:
    environment = os.environ | ({"V2TATC_CACHE": str(cache)} if cache else {})
    pin = partial(os.sched_setaffinity, 0, sorted(os.sched_getaffinity(0))[:cores])
    return psutil.Popen(list(map(str, command)), env=environment, preexec_fn=pin, **options)


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
