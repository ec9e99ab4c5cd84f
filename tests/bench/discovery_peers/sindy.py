"""PySINDy in the weak form, with generalised least squares as in Messenger and Bortz's WSINDy."""

from functools import cache
from typing import Any

import numpy as np
import pysindy
from common import Json
from scipy.linalg import cholesky, solve_triangular

from .forecast import Laws
from .mechanics import LIBRARIES, terms
from .recorded import FRAME_RATE, Array, Episode
from .smoothing import pieces

# The first of each is where tuning starts.
CHOICES: dict[str, list[Any]] = {
    "library": ["polynomial", *(name for name in LIBRARIES if name != "polynomial")],
    "half_width": [0.3, 0.2, 0.45, 0.7],
    "whitening_floor": [1e-2, 1e-4, 1e-3, 1e-1],
    "order": [4, 3, 5],
    "stiffer": [1, 0.1, 10],
    "power": [4, 2, 6],
}
OPTIMIZERS = ["stlsq", "frols", "ssr"]
THRESHOLDS = np.logspace(-3, -0.3, 12)
MOST_TERMS = 30
LONGEST_TRACK, DOMAINS = 150, 300


def propose(episode: Episode, settings: Json) -> Laws:
    groups = LIBRARIES[settings["library"]]
    features, targets = [], []
    for piece in pieces(episode, settings["order"], settings["stiffer"]):
        rows, half_width = len(piece.t), settings["half_width"]
        # A short piece gets narrower test functions, so that it still counts.
        half_width = min(half_width, (rows // 6 * 2) / FRAME_RATE)
        plain, second = _weights(rows, half_width, settings["power"], settings["whitening_floor"])
        forces = terms(groups, piece.position, piece.velocity, piece.t)
        features.append(np.tensordot(plain, forces, 1).reshape(-1, forces.shape[-1]))
        targets.append((second @ piece.raw).ravel())
    x, y = np.concatenate(features), np.concatenate(targets)
    scales = np.linalg.norm(x, axis=0) / np.linalg.norm(y)
    supports = {s for name in OPTIMIZERS for s in _supports(name, x / scales, y)}

    coefficients = np.zeros((len(supports), x.shape[1]))
    for row, support in zip(coefficients, map(list, sorted(supports)), strict=True):
        row[support] = np.linalg.lstsq(x[:, support], y)[0]
    return Laws(
        lambda *state: np.einsum("ltak,lk->lta", terms(groups, *state), coefficients),
        np.count_nonzero(coefficients, axis=1).astype(float),
    )


def _supports(optimizer: str, x: Array, y: Array) -> set[tuple[int, ...]]:
    """The terms that an optimizer keeps, at each level of sparsity."""
    if optimizer == "stlsq":
        ridges = np.array([1e-6, 1e-3]) * (y @ y)
        fits = (pysindy.STLSQ(threshold=it, alpha=ridge) for it in THRESHOLDS for ridge in ridges)
        path = [fit.fit(x, y).coef_ for fit in fits]
    elif optimizer == "frols":
        # FROLS refuses terms that depend on others, so a slight ridge sets them apart.
        x = np.vstack([x, 1e-6 * np.linalg.norm(y) * np.eye(x.shape[1])])
        y = np.pad(y, (0, x.shape[1]))
        path = pysindy.FROLS(max_iter=min(MOST_TERMS, x.shape[1]), alpha=0).fit(x, y).history_
    else:
        path = pysindy.SSR(alpha=1e-6 * (y @ y), max_iter=x.shape[1]).fit(x, y).history_
    path.append(np.ones(x.shape[1]))
    return {tuple(np.flatnonzero(step)) for step in path if np.count_nonzero(step) <= MOST_TERMS}


@cache
def _weights(rows: int, half_width: float, power: int, floor: float) -> tuple[Array, Array]:
    """What turns a piece into weak terms and into weak accelerations, with whitened noise."""
    weights = weak_form(half_width, power)
    inside = ~weights[:, :, rows:].any(axis=(0, 2))
    plain, _, second = weights[:, inside, :rows]
    covariance = second @ second.T
    root = cholesky(covariance + floor * np.diag(covariance.diagonal()), lower=True)
    return solve_triangular(root, plain, lower=True), solve_triangular(root, second, lower=True)


@cache
def weak_form(half_width: float, power: int) -> Array:
    """PySINDy's quadrature by derivative, domain and frame. It is linear, so it is found once."""
    np.random.seed(0)
    library = pysindy.WeakPDELibrary(
        function_library=pysindy.IdentityLibrary(),
        spatiotemporal_grid=np.arange(LONGEST_TRACK) / FRAME_RATE,
        derivative_order=2,
        implicit_terms=True,
        include_interaction=False,
        K=DOMAINS,
        H_xt=half_width,
        p=power,
    )
    weights = np.asarray(library.fit_transform(np.eye(LONGEST_TRACK)))
    distinct = np.unique(weights, axis=0)
    return distinct.reshape(len(distinct), 3, LONGEST_TRACK).swapaxes(0, 1)
