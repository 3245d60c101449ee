"""When a call was probably made, going by what its aircraft then did.

An aircraft is present for many minutes, but it lifts off about a minute after it is cleared to. That is what sets a
clock to better than a minute.
"""

import re
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from v2tatc_data.tracks.airports import nearest_airport

Seconds = NDArray[np.float64]

_STEP_S = 5.0
_SPAN_STEPS = 3  # a turn or a climb is measured over 15 s
_TAXIING_MPS = 2.0
_TURNING_DEG = 10.0
_CLIMBING_M = 35.0
_PLACE = ("latitude", "longitude", "height_m")
_CLIMB_MPS, _SINK_MPS = 10.0, 3.5
_LOW_M, _NEAR_M = 300.0, 8000.0
_PEAK_S = 150.0  # the weight of a manoeuvre is this over its spread


class Cue(NamedTuple):
    """Words that come `lag_s` after a manoeuvre starts, give or take `spread_s`. The lags are the usual practice."""

    words: re.Pattern[str]
    manoeuvre: str
    lag_s: float
    spread_s: float


_CUES = tuple(
    Cue(re.compile(words, re.IGNORECASE), manoeuvre, lag_s, spread_s)
    for words, manoeuvre, lag_s, spread_s in (
        (r"clear\w* (?:for |to )?take.?off", "takeoff", -50.0, 25.0),
        (r"line.?up", "takeoff", -100.0, 50.0),
        (r"(?:contact|to) (?:\w+ ){0,2}departure", "takeoff", 30.0, 25.0),
        (r"clear\w* (?:to )?land", "landing", -220.0, 120.0),
        (r"(?:contact|to) ground|ground,? point|\bexit\b|\bvacate", "landing", 60.0, 40.0),
        (r"\bleft,? heading|turn left,? [0-3]\d\d", "left", -10.0, 15.0),
        (r"\bright,? heading|turn right,? [0-3]\d\d", "right", -10.0, 15.0),
        (r"\btaxi\b", "taxi", -15.0, 25.0),
        (r"\bdescend\b", "descent", -15.0, 20.0),
        (r"\bclimb\b", "climb", -15.0, 20.0),
    )
)


def manoeuvres(flight: pl.DataFrame) -> dict[str, Seconds]:
    """The epoch seconds at which one flight starts each kind of manoeuvre."""
    times_s = flight["time_ms"].to_numpy() / 1000
    grid = np.arange(times_s[0], times_s[-1], _STEP_S)

    def change(values: NDArray[np.float64]) -> NDArray[np.float64]:
        known = np.isfinite(values)
        even = np.interp(grid, times_s[known], values[known]) if known.any() else np.zeros_like(grid)
        return np.concatenate([even[_SPAN_STEPS:] - even[:-_SPAN_STEPS], np.zeros(min(_SPAN_STEPS, len(grid)))])

    def onsets(state: NDArray[np.bool_]) -> Seconds:
        return np.asarray(grid[1:][state[1:] & ~state[:-1]] + _STEP_S)

    def column(name: str) -> NDArray[np.float64]:
        return np.array(flight[name].to_numpy(), np.float64)

    track, place = column("track_deg"), np.stack([times_s, *map(column, _PLACE)], axis=1)
    track[np.isfinite(track)] = np.unwrap(track[np.isfinite(track)], period=360)
    turn, climb = change(track), change(column("height_m"))
    aloft = column("on_ground") != 1
    grounded = np.interp(grid, times_s, ~aloft) > 0  # a lift-off is no ordered climb
    speed = np.interp(grid, times_s, np.nan_to_num(column("ground_speed_mps")))
    before, after = np.append(False, aloft[:-1]), np.append(aloft[1:], False)
    climbing = np.nan_to_num(column("vertical_rate_mps"))
    return {
        "takeoff": _on_runway(place[aloft & ~before & (climbing >= 0)], -1 / _CLIMB_MPS),
        "landing": _on_runway(place[aloft & ~after & (climbing <= 0)], 1 / _SINK_MPS),
        "taxi": onsets(speed > _TAXIING_MPS),
        "left": onsets(turn < -_TURNING_DEG),
        "right": onsets(turn > _TURNING_DEG),
        "climb": onsets((climb > _CLIMBING_M) | grounded),
        "descent": onsets(climb < -_CLIMBING_M),
    }


def _on_runway(reports: NDArray[np.float64], seconds_per_m: float) -> Seconds:
    """From first or last reports in the air, when the wheels left or met a runway. Receivers seldom see that itself."""
    times_s = []
    for time_s, latitude, longitude, height_m in reports[np.isfinite(reports).all(axis=1)].tolist():
        airport, distance_m = nearest_airport(round(latitude, 2), round(longitude, 2))
        if (above_m := max(height_m - airport.elevation_m, 0.0)) < _LOW_M and distance_m < _NEAR_M:
            times_s.append(time_s + above_m * seconds_per_m)
    return np.array(times_s)


def timeliness(text: str, times_s: Seconds, started: dict[str, Seconds]) -> NDArray[np.float64]:
    """The log weight of each of `times_s` as the time of this call. It is 0 where the flight says nothing of it."""
    weight = np.zeros_like(times_s)
    for cue in _CUES:
        if len(starts := started[cue.manoeuvre]) and cue.words.search(text):
            late = (times_s[:, None] - starts - cue.lag_s) / cue.spread_s
            weight += np.log1p(_PEAK_S / cue.spread_s * np.exp(-(late**2) / 2).mean(axis=1))
    return weight
