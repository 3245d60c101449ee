"""The aircraft that may be spoken to, searchable by the characters that would be heard."""

from collections import Counter
from collections.abc import Iterable, Sequence

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from v2tatc_data.linking import mishearing
from v2tatc_data.linking.callsigns import Callsign
from v2tatc_data.linking.names import Names
from v2tatc_data.phraseology.telephony import Telephony

USUAL_TRAFFIC = 60
"""A shorter list of aircraft is no sign of an emptier sky, so it makes none of them likelier."""

# What an operator that is not listed counts for, in aircraft. A short list says little of who flies here.
_UNLISTED = 0.06
_UNLISTED_PER_GAP = 0.03

Likeness = tuple[int, float, float]
"""An aircraft's index, the probability that it is heard as given, and that of its twin's being called instead."""


class Roster:
    """`real`, `fleet` and `size` describe the real traffic. Aircraft added later are only candidates."""

    def __init__(self, aircraft: Sequence[Callsign], telephony: Telephony) -> None:
        self.fleet = Counter([callsign.operator for callsign in aircraft])
        self.real = len(aircraft)
        self.size = max(len(aircraft), USUAL_TRAFFIC)
        self.unlisted = _UNLISTED + _UNLISTED_PER_GAP * (self.size - len(aircraft))
        self.names = Names(self.fleet, telephony)
        self.aircraft: list[Callsign] = []
        self._owners: dict[str, list[tuple[int, float]]] = {}  # of each form: an aircraft, and the form's share
        self.add(aircraft)

    def add(self, aircraft: Iterable[Callsign]) -> None:
        for callsign in aircraft:
            for form, share in zip(callsign.forms, callsign.shares, strict=False):  # a blank callsign has no form
                self._owners.setdefault(form, []).append((len(self.aircraft), share))
            self.aircraft.append(callsign)
        self._forms = list(self._owners)
        self._near: dict[str, list[Likeness]] = {}

    def exactly(self, heard: str) -> list[Likeness]:
        return self._alike(heard, mishearing.HEARD_RIGHT, 0.0)

    def nearly(self, heard: str) -> list[Likeness]:
        """A callsign is heard many times over, so each is searched for once."""
        if heard not in self._near:
            self._near[heard] = self._search(heard)
        return self._near[heard]

    def _search(self, heard: str) -> list[Likeness]:
        errors = 1 if len(heard) < 5 and heard.isdigit() else 2
        close = process.extract(heard, self._forms, scorer=Levenshtein.distance, score_cutoff=errors, limit=None)
        alike: list[Likeness] = []
        for form, distance, _ in close:
            if distance and (2 * distance <= len(form) or 2 * distance <= len(heard)):
                alike += self._alike(form, *mishearing.misheard(form, heard))
        for said in mishearing.teens_and_tens(heard):
            alike += self._alike(said, mishearing.TEEN_FOR_TEN, 0.0)
        return alike

    def _alike(self, form: str, rate: float, twin: float) -> list[Likeness]:
        return [(index, share * rate, share * twin) for index, share in self._owners.get(form, ())]
