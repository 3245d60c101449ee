"""A commented recipe for some airports."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import jinja2

from v2tatc_data.capture.region import MARGIN_NM, MAX_RADIUS_NM, box_around, find_airport
from v2tatc_data.errors import FileError, UsageError


@dataclass(frozen=True)
class Initialised:
    path: Path
    name: str
    airports: tuple[str, ...]


def init(airports: Sequence[str] | str, out: Path | str | None = None) -> Initialised:
    """Write a recipe to `out`, by default ksfo_koak.toml for KSFO and KOAK. The first airport is the origin."""
    codes = (airports if isinstance(airports, str) else " ".join(airports)).replace(",", " ").split()
    found = {airport["icao"]: airport for airport in map(find_airport, codes)}
    if not found:
        raise UsageError("Name at least one airport, such as KSFO.")
    box = box_around([(airport["lat"], airport["lon"]) for airport in found.values()])
    if box.radius_nm > MAX_RADIUS_NM:
        raise UsageError(f"{', '.join(found)} are too far apart for one airspace. Write a recipe for each group.")
    name = "_".join(code.lower().strip("_") for code in list(found)[:4])
    path = Path(out or f"{name}.toml")
    template = Path(__file__).with_name("recipe.toml.jinja").read_text(encoding="utf-8")
    text = jinja2.Template(template, trim_blocks=True, keep_trailing_newline=True).render(
        name=name, airports=list(found.values()), codes=list(found), box=box, margin_nm=MARGIN_NM
    )
    try:
        with path.open("x", encoding="utf-8") as file:
            file.write(text)
    except FileExistsError:
        raise FileError(path, "exists already. Remove it, or name another file with --out.") from None
    return Initialised(path, name, tuple(found))
