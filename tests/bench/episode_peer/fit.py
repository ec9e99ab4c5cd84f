"""A robust multi-start fit of one form, with linearised intervals.

It works on points whose coordinates run from -0.5 to 0.5 across the constants' ranges.
"""

from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
from scipy.optimize import least_squares
from scipy.stats import qmc

from .laws import SCREENED_ORBIT, Array, compiled, simulate
from .universe import Form

SOFT_SCALE = 5.0  # px
DIVERGED = 1e4  # px
STEP = 1e-6
UPPER_DECILE = 1.2816
SCREENING = 1.0  # px of error in a step
STARTS = 16
# Each retry begins from a fit to this share of every experiment, in which valleys are wider.
RETRY_HORIZONS = (0.5, 0.3, 0.7, 0.2, 0.85)
# The range of a constant counts as one more reading: 3 px of noise over a uniform's deviation.
PRIOR = 3 * 12**0.5


@cache
def starts(count: int, dimensions: int) -> Array:
    points: Array = qmc.Halton(dimensions, scramble=False).random(count + 1)[1:] - 0.5
    return points


@compiled
def constants_at(form: int, ranges: Array, point: Array) -> Array:
    constants: Array = ranges[:, 0] + (point + 0.5) * (ranges[:, 1] - ranges[:, 0])
    if form == SCREENED_ORBIT:
        # The law is smooth in 1 / lam, even through no screening at all.
        constants[1] = 1 / ((0.5 - point[1]) / ranges[1, 0] + (0.5 + point[1]) / ranges[1, 1])
    return constants


@compiled
def neighbours(form: int, ranges: Array, point: Array, count: int) -> Array:
    """The constants at `point`, and then a step along each of the first `count` axes."""
    sets = np.empty((count + 1, len(point)))
    for index in range(count + 1):
        moved = point.copy()
        if index:
            moved[index - 1] += STEP
        for axis, value in enumerate(constants_at(form, ranges, moved)):
            sets[index, axis] = value
    return sets


@compiled
def soften(miss: float) -> float:
    """The residual whose square is the soft-L1 loss of `miss`."""
    miss = miss if abs(miss) < DIVERGED else DIVERGED
    return float(miss * np.sqrt(2 / (1 + np.sqrt(1 + (miss / SOFT_SCALE) ** 2))))


@compiled
def evaluate(point: Array, slopes: int, data: tuple[Any, ...], tolerance: float) -> Array:
    """The residuals, and under them their slopes along the first `slopes` axes."""
    form, ranges, trials, times, seen, readings, prior = data
    paths = simulate(form, neighbours(form, ranges, point, slopes), trials, times, tolerance, True)
    values = paths.reshape(slopes + 1, -1).view(np.float64)
    rows = np.zeros((slopes + 1, len(seen) + len(point)))
    for row in range(slopes + 1):
        for index in range(len(seen)):
            residual = soften(values[row, seen[index]] - readings[index])
            rows[row, index] = (residual - rows[0, index]) / STEP if row else residual
    for axis in range(len(point)):
        rows[0, len(seen) + axis] = prior * point[axis]
        if axis < slopes:
            rows[axis + 1, len(seen) + axis] = prior
    return rows


@compiled
def screen(points: Array, data: tuple[Any, ...]) -> Array:
    return np.array([np.square(evaluate(point, 0, data, SCREENING)).sum() for point in points])


class Problem:
    def __init__(
        self, form: Form, trials: Array, times: Array, readings: Array, prior: float = PRIOR
    ) -> None:
        """`readings` go by trial, time and axis, with NaN for a gap."""
        # Each coordinate's readings are kept together, to judge their correlation in time.
        seen = np.flatnonzero(~np.isnan(readings))
        seen = seen[np.argsort(seen % 2, kind="stable")]
        self.form, self.trials, self.times, self.readings = form, trials, times, readings
        self.count = len(seen)
        self.data = (form.number, form.ranges, trials, times, seen, readings.ravel()[seen], prior)

    def descents(self, points: Array, tolerance: float, stop: float) -> Iterator[Any]:
        """Descends from each of `points` in turn, the most promising first."""
        for index in screen(points, self.data).argsort():
            yield least_squares(
                lambda point: evaluate(point, 0, self.data, tolerance)[0],
                points[index],
                lambda point: evaluate(point, len(point), self.data, tolerance)[1:].T,
                method="lm",
                x_scale=1.0,
                ftol=stop,
                xtol=stop,
                max_nfev=100,
            )

    def _attempts(self, points: Array) -> Iterator[Any]:
        def descend(problem: Problem, points: Array) -> Any:
            return next(problem.descents(points, self.form.rough, stop=1e-4))

        yield descend(self, points)
        for horizon in RETRY_HORIZONS:
            rows = round(horizon * self.times.shape[1])
            early = self.times[:, :rows].copy(), self.readings[:, :rows]
            yield descend(self, descend(Problem(self.form, self.trials, *early), points).x[None])

    def constants(self, point: Array) -> Array:
        return constants_at(self.form.number, self.form.ranges, point)

    def fit(self) -> tuple[Array, Array]:
        """The best point and its covariance."""
        tried, unknowns = [], len(self.form.ranges)
        for found in self._attempts(starts(STARTS, unknowns)):
            misses = found.fun[: self.count]
            correlation = min(max(misses[1:] @ misses[:-1] / (misses @ misses), 0), 0.98)
            tried.append((found.cost, correlation, found))
            if correlation < 3 / self.count**0.5:
                break
        cost, correlation, found = min(tried, key=lambda attempt: attempt[0])
        variance = 2 * cost / (self.count - unknowns) * (1 + correlation) / (1 - correlation)
        return found.x, variance * np.linalg.inv(found.jac.T @ found.jac)

    def forecast(
        self, point: Array, covariance: Array, trials: Array, times: Array
    ) -> tuple[Array, Array]:
        """Points, and half of each 80% interval by trial, time and axis."""
        sets = neighbours(self.form.number, self.form.ranges, point, len(point))
        paths = simulate(self.form.number, sets, trials, times, self.form.rough, True)
        slopes = (paths[1:] - paths[0]).view(float).reshape(len(point), -1) / STEP
        variances = (covariance @ slopes * slopes).sum(axis=0)
        return paths[0], UPPER_DECILE * np.sqrt(variances).reshape(*times.shape, 2)
