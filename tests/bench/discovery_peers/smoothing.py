"""Positions, velocities and accelerations from noisy tracks, by Whittaker's smoother."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.interpolate import make_interp_spline
from scipy.ndimage import find_objects, label

from .recorded import FRAME_RATE, UNIT, Array, Episode

NOISE = 3 / UNIT
SHORTEST_PIECE = 12
STIFFNESSES = np.logspace(0, 14, 57)[:, None]


@dataclass(frozen=True)
class Piece:
    """A stretch of one experiment without gaps, by frame."""

    t: Array
    raw: Array
    position: Array
    velocity: Array
    acceleration: Array


def pieces(episode: Episode, order: int, stiffer: float) -> Iterator[Piece]:
    """Penalises the derivative of this order, `stiffer` times as much as the evidence suggests."""
    for track in episode.readings:
        for (rows,) in find_objects(label(np.isfinite(track).all(axis=1))[0]):
            t, raw = np.arange(len(track))[rows] / FRAME_RATE, track[rows]
            if len(t) >= SHORTEST_PIECE:
                curve = make_interp_spline(t, _smoothed(raw, order, stiffer), k=5)
                yield Piece(t, raw, curve(t), curve(t, 1), curve(t, 2))


def _smoothed(raw: Array, order: int, stiffer: float) -> Array:
    roughness, modes = _modes(len(raw), order)
    amplitudes = modes @ raw
    variances = NOISE**2 * (1 + 1 / (STIFFNESSES * roughness))
    deviances = (amplitudes**2).mean(axis=1) / variances + np.log(variances)
    penalties = stiffer * STIFFNESSES[deviances.sum(axis=1).argmin()] * roughness
    smooth: Array = raw - modes.T @ (amplitudes * (penalties / (1 + penalties))[:, None])
    return smooth


@cache
def _modes(rows: int, order: int) -> tuple[Array, Array]:
    _, singular, modes = np.linalg.svd(np.diff(np.eye(rows), order, axis=0), full_matrices=False)
    return singular**2, modes
