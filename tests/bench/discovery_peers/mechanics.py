"""Libraries of forces for PySINDy. A term is a vector, so a force can act alike on both axes."""

from collections.abc import Callable
from itertools import combinations_with_replacement
from math import prod

import numpy as np

from .recorded import Array

Group = Callable[[Array, Array, Array], list[Array]]


def terms(groups: list[str], position: Array, velocity: Array, t: Array | float) -> Array:
    """Each term's acceleration, along a new last axis."""
    t = np.broadcast_to(t, position.shape[:-1])
    return np.stack([it for name in groups for it in GROUPS[name](position, velocity, t)], axis=-1)


def _on_each_axis(scalars: list[Array], like: Array) -> list[Array]:
    return [scalar[..., None] * axis for scalar in scalars for axis in np.eye(like.shape[-1])]


def _length(vector: Array) -> Array:
    length: Array = np.sqrt((vector**2).sum(axis=-1, keepdims=True) + 1e-3)
    return length


def _monomials(position: Array, degree: int) -> list[Array]:
    factors = combinations_with_replacement(np.moveaxis(position, -1, 0), degree)
    return _on_each_axis(
        [prod(some, start=np.ones(position.shape[:-1])) for some in factors], position
    )


def _waves(variables: list[Array], rates: Array, like: Array) -> list[Array]:
    phases = [rate * variable for variable in variables for rate in rates]
    return _on_each_axis([wave(phase) for phase in phases for wave in (np.sin, np.cos)], like)


GROUPS: dict[str, Group] = {
    "uniform": lambda x, v, t: _monomials(x, 0),
    "spring": lambda x, v, t: [x, x * _length(x) ** 2],
    "linear": lambda x, v, t: _monomials(x, 1),
    "cubic": lambda x, v, t: _monomials(x, 2) + _monomials(x, 3),
    "quintic": lambda x, v, t: _monomials(x, 4) + _monomials(x, 5),
    "central": lambda x, v, t: [x * _length(x) ** (n - 1) for n in np.arange(-4, 0.1, 0.25)],
    "stiffening": lambda x, v, t: [x * _length(x) ** (n - 1) for n in (0.5, 1.5, 2, 2.5)],
    "drag": lambda x, v, t: [v, v * _length(v)],
    "friction": lambda x, v, t: [v / _length(v)],
    "power_drag": lambda x, v, t: [
        v * _length(v) ** (n - 1) for n in (0.5, 1.25, 1.5, 1.75, 2.25, 2.5, 3)
    ],
    "magnet": lambda x, v, t: [v[..., ::-1] * [1, -1]] if x.shape[-1] == 2 else [],
    "ripples": lambda x, v, t: _waves(list(np.moveaxis(x, -1, 0)), np.arange(1.5, 4.6, 0.75), x),
    "drive": lambda x, v, t: _waves([t], np.arange(1.5, 5.1, 0.5), x),
}

_USUAL = ["uniform", "spring", "linear", "drag", "magnet"]
_POLYNOMIAL = [*_USUAL, "cubic", "friction"]
_WIDE = [*_POLYNOMIAL, "central", "stiffening", "power_drag"]
LIBRARIES = {
    "central": ["central"],
    "flight": ["uniform", "drag", "power_drag"],
    "oscillator": ["spring", "drag", "friction"],
    "usual": _USUAL,
    "polynomial": _POLYNOMIAL,
    "quintic": [*_POLYNOMIAL, "quintic"],
    "wide": _WIDE,
    "periodic": [*_WIDE, "ripples", "drive"],
}
