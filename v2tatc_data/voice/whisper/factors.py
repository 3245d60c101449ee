"""Writes a weight matrix as two narrow ones. Training left many of a large encoder's with few directions that count."""

import numpy as np

from v2tatc_data.voice.whisper.features import Floats

# With large-v3-turbo on real calls, this share keeps 95% of next-token choices, and 0.94 keeps 81%.
_KEPT_ENERGY = 0.97
_GIANTS = 16  # the largest directions count as no more than the next, or they would hold all the energy
_LEAST_RANK = 256
_RANK_STEP = 32
_WORTH_IT = 0.85  # the share of the work below which a second product pays


def factorise(weight: Floats, gains: Floats, parts: int) -> tuple[Floats, Floats] | None:
    """`narrow` and `wide`, with `wide @ narrow` close to `weight`; None if that saves too little.

    `gains` gives the size of each input. The outputs fall into `parts` equal runs, which count alike.
    """
    outputs, inputs = weight.shape
    gains = np.maximum(np.abs(gains), np.median(np.abs(gains)) / 20)
    sizes = np.repeat([np.linalg.norm(part) for part in np.split(weight * gains, parts)], outputs // parts)[:, None]
    even = weight * gains / sizes
    energies, directions = (part[..., ::-1] for part in np.linalg.eigh(even.T @ even))
    kept = np.minimum(energies, energies[_GIANTS]).cumsum()
    rank = max(_LEAST_RANK, -(-int(np.searchsorted(kept, _KEPT_ENERGY * kept[-1])) // _RANK_STEP) * _RANK_STEP)
    if rank * (outputs + inputs) > _WORTH_IT * outputs * inputs:
        return None
    # Rounding to 8 bits hurts least when the two share the scale, and every place between them is about as large.
    directions, scales = directions[:, :rank], np.maximum(energies[:rank], 1e-12) ** 0.25
    turn = np.linalg.qr(np.random.default_rng(0).normal(size=(rank, rank)))[0].astype(np.float32)
    return turn @ (directions * scales).T / gains, even @ (directions / scales) @ turn.T * sizes
