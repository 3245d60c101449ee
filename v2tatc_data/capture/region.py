"""The piece of sky that track services are asked for."""

import math
from functools import cache
from typing import NamedTuple

import airportsdata
from pyproj import Geod

from v2tatc_data.errors import UsageError
from v2tatc_data.recipe import Recipe

MARGIN_NM = 40  # a terminal area: approach control hands over at about this range
MAX_RADIUS_NM = 250  # adsb.lol's limit

_NM_M = 1852
_airports = cache(airportsdata.load)


class Box(NamedTuple):
    south: float
    west: float
    north: float
    east: float

    @property
    def centre(self) -> tuple[float, float]:
        return round((self.south + self.north) / 2, 4), round((self.west + self.east) / 2, 4)

    @property
    def radius_nm(self) -> int:
        """Of the circle about `centre` that holds the box."""
        (latitude, longitude), geod = self.centre, Geod(ellps="WGS84")
        corners_m = [geod.inv(longitude, latitude, self.east, edge)[2] for edge in (self.south, self.north)]
        return math.ceil(float(max(corners_m)) / _NM_M)

    @property
    def square_degrees(self) -> float:
        return (self.north - self.south) * (self.east - self.west)


def find_airport(code: str) -> airportsdata.Airport:
    """An airport by its ICAO code, or failing that by its IATA or FAA code."""
    for kind in ("ICAO", "IATA", "LID"):
        if airport := _airports(kind).get(code.upper()):
            return airport
    raise UsageError(f"No airport has the code {code!r}. Give ICAO codes, such as KSFO.")


def box_around(places: list[tuple[float, float]]) -> Box:
    """Latitudes and longitudes with `MARGIN_NM` on every side, cut off at the poles and the antimeridian."""
    latitudes, longitudes = zip(*places, strict=True)
    tall = MARGIN_NM / 60
    wide = tall / max(math.cos(math.radians(max(map(abs, latitudes)))), 0.01)
    south, north = max(min(latitudes) - tall, -90), min(max(latitudes) + tall, 90)
    west, east = max(min(longitudes) - wide, -180), min(max(longitudes) + wide, 180)
    return Box(*(round(edge, 2) for edge in (south, west, north, east)))


def box_of(recipe: Recipe) -> Box:
    """The recipe's area, or else the surroundings of its airports or its origin."""
    from v2tatc_data.tracks.area import area_bounds

    if bounds := area_bounds(recipe.area):
        if (box := Box(*bounds)).west > box.east:
            raise UsageError("Track services cannot be asked for an area across the antimeridian. Record one side.")
        return box
    places = [(airport["lat"], airport["lon"]) for airport in map(find_airport, recipe.airports)]
    if not places and recipe.origin:
        places = [(recipe.origin.latitude, recipe.origin.longitude)]
    if not places:
        raise UsageError("To ask a service for tracks, the recipe needs an [area], airports or an [origin].")
    return box_around(places)
