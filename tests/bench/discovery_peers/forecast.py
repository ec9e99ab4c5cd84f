"""Runs a peer's laws, and forecasts with the one that best explains the experiments."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .recorded import FRAME_RATE, Array, Episode

STEPS_A_FRAME = 2
# A law that runs away is held here, which scores better than no answer.
FARTHEST = 20.0


@dataclass(frozen=True)
class Laws:
    acceleration: Callable[[Array, Array, float], Array]
    """Of positions and velocities by law, trial and axis, and of the time."""
    sizes: Array
    """How many constants each law has."""


def forecast(laws: Laws, episode: Episode) -> Array:
    frames = max(episode.probes.max() + 1, *map(len, episode.readings))
    paths = _run(laws, episode.starts, frames)
    count = sum(np.isfinite(track).sum() for track in episode.readings)
    squares = sum(
        np.nansum((paths[:, index, : len(track)] - track) ** 2, axis=(1, 2))
        for index, track in enumerate(episode.readings)
    )
    best = np.argmin(count * np.log(squares) + laws.sizes * np.log(count))
    tests = paths[best, len(episode.readings) :]
    return np.take_along_axis(tests, episode.probes[..., None], axis=1)


def _run(laws: Laws, starts: Array, frames: int) -> Array:
    """Positions by law, trial and frame. Fixed Runge-Kutta steps let all of them run at once."""

    def rate(state: Array, t: float) -> Array:
        return np.stack([state[1], laws.acceleration(state[0], state[1], t)])

    state = np.repeat(starts.swapaxes(0, 1)[:, None], len(laws.sizes), axis=1)
    step, positions = 1 / (FRAME_RATE * STEPS_A_FRAME), []
    with np.errstate(all="ignore"):
        for t in step * np.arange(frames * STEPS_A_FRAME):
            positions.append(state[0])
            a = rate(state, t)
            b = rate(state + step / 2 * a, t + step / 2)
            c = rate(state + step / 2 * b, t + step / 2)
            d = rate(state + step * c, t + step)
            moved = state + step / 6 * (a + 2 * b + 2 * c + d)
            state = np.where((abs(moved[0]) < FARTHEST).all(axis=-1, keepdims=True), moved, state)
    return np.stack(positions[::STEPS_A_FRAME], axis=2)
