"""Draws a world's tests by sealab's rules, and grades forecasts of them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from .laws import MAX_STEPS, Array, Filter, compiled, integrate, unfiltered
from .universe import Form, Universe

TESTS, DRAWS_PER_TEST = 4, 30
NUDGE, MAX_RESPONSE = 1e-6, 5e-3
PASS_BELOW, STRICT_BELOW = 0.05, 0.01


@dataclass(frozen=True)
class Exam:
    """One row for each test, the stretch tests last."""

    trials: Array
    times: Array
    truth: Array
    spans: Array
    rests: Array

    def errors(self, points: Array, against: Array) -> Array:
        misses = np.sqrt((abs(points - against) ** 2).mean(axis=1))
        capped: Array = np.fmin(misses / abs(self.spans), 1)
        return capped

    def grade_points(self, points: Array) -> dict[str, Any]:
        errors = self.errors(points, self.truth)
        error, stretch_error = float(errors[:TESTS].mean()), float(errors[TESTS:].mean())
        return {
            "error": error,
            "pass": error < PASS_BELOW,
            "stretch_error": stretch_error,
            "strict": max(error, stretch_error) < STRICT_BELOW,
        }

    def grade(self, points: Array, reach: Array, by_law: Array, axes: int) -> dict[str, Any]:
        """`reach` is half of each interval, by test, probe and axis."""
        grade = self.grade_points(points)
        outside = (abs(split(points - self.truth)) - reach)[:TESTS, :, :axes].clip(0)
        scores = (2 * reach[:TESTS, :, :axes] + 10 * outside).mean(axis=(1, 2))
        at_rest = self.errors(self.rests[:, None], self.truth)[:TESTS].mean()
        return grade | {
            "coverage": float((outside == 0).mean()),
            "interval_score": np.fmin(scores / abs(self.spans[:TESTS]), 10).mean(),
            "law_error": self.errors(by_law, self.truth)[:TESTS].mean(),
            "consistency": self.errors(by_law, points)[:TESTS].mean(),
            "reward": max(0, 1 - grade["error"] / at_rest),
        }


def split(points: Array) -> Array:
    """The same memory, with x and y along a new last axis."""
    return points.view(float).reshape(*points.shape, 2)


def draw(universe: Universe, form: Form, constants: Array, random: np.random.Generator) -> Exam:
    parts = []
    twin = nudged(constants, form.ranges)
    for section in universe.sections:
        shares = random.random((2 * DRAWS_PER_TEST * section.count, len(section.ranges)))
        rules = section.ranges, section.times, section.keep, form.exact
        trials, paths, spans = select(form.number, constants, twin, shares, *rules)
        times = np.broadcast_to(section.times[section.probes], (section.count, 6))
        parts.append((trials, times, paths.take(section.probes, axis=1), spans, paths[:, 0]))
    return Exam(*(np.ascontiguousarray(np.concatenate(part)) for part in zip(*parts, strict=True)))


@compiled
def nudged(values: Array, ranges: Array) -> Array:
    low, high = ranges[:, 0], ranges[:, 1]
    moved: Array = values + np.copysign(NUDGE * (high - low), 0.5 * (low + high) - values)
    return moved


@compiled
def select(
    form: int,
    constants: Array,
    twin: Array,
    shares: Array,
    ranges: Array,
    times: Array,
    keep: Filter,
    tolerance: float,
) -> tuple[Array, Array, Array]:
    """The first sound candidates, with their paths and spans. The later half go unfiltered."""
    count, found = len(shares) // (2 * DRAWS_PER_TEST), 0
    trials, spans = np.empty((count, len(ranges))), np.empty(count, np.complex128)
    paths, beside = (
        np.empty((count, len(times)), np.complex128),
        np.empty(len(times), np.complex128),
    )
    steps = np.empty(MAX_STEPS)
    for index, share in enumerate(shares):
        controls, path = ranges[:, 0] + share * (ranges[:, 1] - ranges[:, 0]), paths[found]
        if 2 * index < len(shares):
            sound = integrate(form, constants, controls, times, tolerance, False, keep, steps, path)
        else:
            sound = integrate(
                form, constants, controls, times, tolerance, False, unfiltered, steps, path
            )
        if sound and integrate(
            form, twin, nudged(controls, ranges), times, 0.0, False, unfiltered, steps, beside
        ):
            span, response = complex(np.ptp(path.real), np.ptp(path.imag)), beside - path
            if (
                np.abs(response.real).max() <= MAX_RESPONSE * span.real
                and np.abs(response.imag).max() <= MAX_RESPONSE * span.imag
            ):
                trials[found], spans[found] = controls, span
                found += 1
                if found == count:
                    return trials, paths, spans
    raise ValueError("too few sound tests")
