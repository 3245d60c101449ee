"""One poll of each service. A poll gives the line to store, or nothing if there is nothing new."""

import json
import math
import os
import time
from typing import Protocol

import httpx

from v2tatc_data.capture.region import MAX_RADIUS_NM, Box
from v2tatc_data.capture.web import SourceError, fetch, parsed
from v2tatc_data.errors import UsageError
from v2tatc_data.recipe.capture import AviationWeather, OpenSky, Service

CREDENTIALS = ("OPENSKY_CLIENT_ID", "OPENSKY_CLIENT_SECRET")

_ANONYMOUS_CREDITS, _REGISTERED_CREDITS = 400, 4000
_CREDIT_STEPS = (25, 100, 400)  # square degrees; a request costs one credit, and one more past each of these
_TOKEN_LIFE_SHARE = 0.9
_MAX_REPORTS = 400  # in one reply of aviationweather.gov
_REPORTS_PER_HOUR = 3  # of a station, with its specials
_LOOK_BACK_H = 2


class Poll(Protocol):
    interval_s: float

    async def __call__(self, client: httpx.AsyncClient) -> bytes: ...


class OpenSkyPoll:
    """Polls no faster than the day's credits allow, and renews its token before it expires or when refused."""

    def __init__(self, settings: OpenSky, box: Box) -> None:
        self._settings, self._token, self._renew_at_s = settings, "", 0.0
        self._query = {"lamin": box.south, "lomin": box.west, "lamax": box.north, "lomax": box.east}
        self._id, self._secret = (os.environ.get(name, "").strip() for name in CREDENTIALS)
        if bool(self._id) != bool(self._secret):
            raise UsageError(f"Set both {' and '.join(CREDENTIALS)}, or neither for anonymous access.")
        credits = settings.daily_credits or (_REGISTERED_CREDITS if self._id else _ANONYMOUS_CREDITS)
        cost = 1 + sum(box.square_degrees > step for step in _CREDIT_STEPS)
        self.interval_s = max(settings.interval_s, 86_400 * cost / credits)

    async def __call__(self, client: httpx.AsyncClient) -> bytes:
        try:
            return await self._states(client)
        except SourceError as error:
            if error.status != httpx.codes.UNAUTHORIZED or not self._id:
                raise
        self._renew_at_s = 0.0
        return await self._states(client)

    async def _states(self, client: httpx.AsyncClient) -> bytes:
        if self._id and time.time() >= self._renew_at_s:
            await self._renew(client)
        headers = {"Authorization": f"Bearer {self._token}"} if self._id else {}
        return _one_line(await fetch(client, self._settings.url, query=self._query, headers=headers), "states")

    async def _renew(self, client: httpx.AsyncClient) -> None:
        form = {"grant_type": "client_credentials", "client_id": self._id, "client_secret": self._secret}
        try:
            grant = parsed(await fetch(client, self._settings.token_url, "POST", data=form))
            self._token, life_s = str(grant["access_token"]), float(grant.get("expires_in", math.inf))
        except SourceError as error:
            hint = f"; check {' and '.join(CREDENTIALS)}" if error.status in (400, 401, 403) else ""
            raise SourceError(f"no token: {error.reason}{hint}", error.wait_s) from None
        except (KeyError, TypeError, ValueError):
            raise SourceError("no token in the reply") from None
        self._renew_at_s = time.time() + life_s * _TOKEN_LIFE_SHARE


class AircraftPoll:
    """A readsb receiver's aircraft.json or, with a `box`, a point query of adsb.lol."""

    def __init__(self, settings: Service, box: Box | None = None) -> None:
        self.interval_s, self._url, self._last = settings.interval_s, settings.url, b""
        if box and box.radius_nm > MAX_RADIUS_NM:
            raise UsageError(f"The area needs a radius of {box.radius_nm} NM; adsb.lol serves {MAX_RADIUS_NM} at most.")
        if box:
            self._url = "/".join(map(str, (self._url.rstrip("/"), *box.centre, box.radius_nm)))

    async def __call__(self, client: httpx.AsyncClient) -> bytes:
        line = _one_line(await fetch(client, self._url), "ac", "aircraft")
        is_new, self._last = line != self._last, line
        return line if is_new else b""


class MetarPoll:
    """Asks far enough back to make up for an outage, and stores each report once."""

    def __init__(self, settings: AviationWeather, stations: tuple[str, ...]) -> None:
        if not stations:
            raise UsageError("To record weather, the recipe needs airports or [weather] stations.")
        self.interval_s, self._url, self._stations = settings.interval_s, settings.url, stations
        self._answered_s, self._seen = time.time(), set[str]()

    async def __call__(self, client: httpx.AsyncClient) -> bytes:
        missed_h = int((time.time() - self._answered_s) / 3600)
        hours = min(_LOOK_BACK_H + missed_h, max(_MAX_REPORTS // (_REPORTS_PER_HOUR * len(self._stations)), 1))
        body = await fetch(client, self._url, query={"ids": ",".join(self._stations), "format": "json", "hours": hours})
        reports = parsed(body) if body.strip() else []
        if not isinstance(reports, list) or not all(isinstance(r, dict) and "rawOb" in r for r in reports):
            raise SourceError("reply holds no METARs")
        new = [report for report in reports if str(report["rawOb"]) not in self._seen]
        self._answered_s, self._seen = time.time(), {str(report["rawOb"]) for report in reports} or self._seen
        return json.dumps(new).encode() if new else b""


def _one_line(body: bytes, *keys: str) -> bytes:
    """A reply as it came, but for its line breaks, which JSON allows only between values."""
    if body.strip() and not (isinstance(reply := parsed(body), dict) and any(key in reply for key in keys)):
        raise SourceError(f"reply has no {' or '.join(keys)}")
    return body.translate(None, b"\r\n").strip()
