"""How well a text keeps pace with its clip.

The attention of words that were said moves steadily on. It leaps where words are skipped, stands still where they are
repeated, and scatters where they are copied from an earlier call. Whisper finds these likely, so they are priced.
"""

import math
from typing import NamedTuple

import numpy as np

from v2tatc_data.voice.whisper.alignment import Glance

_STRIDE = 30  # frames that one token can account for, as a number does
_LAG = 10  # frames by which attention may fall back
_TRUST = 3.0  # how firmly the strongest attention says where a token is
_STILL_TOKENS = 3  # a word's pieces and its comma may share a frame
_USUAL = 0.7  # of the attention at its keenest, spoken words keep more than this on the clip, and copies about half
# In nats.
_SKIPPED = 0.08  # for each frame
_STALLED = 2.0  # for each token
_SCATTERED = 3.0  # for each factor of e
_FORGIVEN = 0.3  # of each token's price, before it counts towards a lost text
_LOST = 6.0


class Pace(NamedTuple):
    """`reached` is a frame of `clip`, where the last `still` tokens stood. `keenest` is a share of the attention."""

    clip: range
    reached: int
    still: int = 0
    keenest: float = 0.0
    adrift: float = 0.0

    def after(self, glance: Glance) -> tuple["Pace", float]:
        """With the price of a token that is chosen on this glance."""
        first, end = max(self.reached - _LAG, self.clip.start), self.clip.stop
        ahead = glance.within(first, end).mean(axis=0)
        leaps = _SKIPPED * np.maximum(np.arange(first, end) - self.reached - _STRIDE, 0)
        fit = _TRUST * np.log(ahead / ahead.max()) - leaps
        reached, share = max(self.reached, first + int(fit.argmax())), float(ahead.sum())
        still, keenest = (self.still + 1) * (reached == self.reached), max(self.keenest, share)
        price = _SCATTERED * max(math.log(_USUAL * keenest / share), 0) + _STALLED * (still > _STILL_TOKENS)
        pace = Pace(self.clip, reached, still, keenest, max(self.adrift + price - _FORGIVEN, 0))
        return pace, price - float(fit.max())

    @property
    def unheard(self) -> float:
        """The price of ending here."""
        return _SKIPPED * max(self.clip.stop - self.reached - _STRIDE, 0)

    @property
    def lost(self) -> bool:
        """The text has parted from the audio."""
        return self.adrift > _LOST
