"""One episode, from drawing the world to revealing it."""

import hashlib
import hmac
import os
from pathlib import Path
from typing import Any

import numpy as np

from .exam import TESTS, draw, split
from .fit import Problem
from .laws import Array, frame_times
from .ledger import Ledger, encode
from .universe import Universe

NOISE = 3.0  # px
FRAME = (640, 480)
DESIGN_TIMES = np.tile(frame_times(3), (3, 1))


def play(universe: Universe, key: str, seed: int, out: Path) -> dict[str, Any]:
    """Writes the episode's ledger in `out`, and returns its grade."""
    secret = hmac.digest(key.encode(), f"{universe.name} {seed}".encode(), "sha256")
    random = np.random.default_rng(int.from_bytes(secret))
    form = list(universe.forms.values())[random.integers(len(universe.forms))]
    low, high = form.ranges.T
    constants = low + (high - low) * random.random(len(low))
    exam = draw(universe, form, constants, random)
    axes = len(universe.observe)

    def named(values: Array) -> dict[str, float]:
        return dict(zip(form.constants, values.tolist(), strict=True))

    def trial(controls: Array, times: Array) -> dict[str, Any]:
        settings = dict(zip(universe.controls, controls.tolist(), strict=True))
        return {"controls": settings, "times": times}

    def columns(**arrays: Array) -> list[dict[str, Any]]:
        """From arrays by test and then axis, to an object for each test and observed name."""
        return [
            {
                name: {label: array[test, axis] for label, array in arrays.items()}
                for axis, name in enumerate(universe.observe)
            }
            for test in range(len(exam.trials))
        ]

    world = {"seed": seed, "secret": secret.hex(), "form": form.name, "constants": named(constants)}
    reveal = {"world": world, "salt": os.urandom(32).hex(), "universe_file": universe.text}
    commitment = hashlib.sha256(encode(reveal)).hexdigest()
    with open(out / f"{universe.name}-{commitment[:12]}.jsonl", "xb", buffering=0) as file:
        ledger = Ledger(file)
        public = ["name", "description", "observe", "start", "controls", "bodies"]
        brief = {name: universe.file[name] for name in public}
        ledger.append("open", {"brief": brief, "commitment": commitment})
        ledger.append("true_form", {})

        paths = form.run(constants, universe.design, DESIGN_TIMES)
        readings = observe(paths, axes, random)
        for controls, times, values in zip(
            universe.design, DESIGN_TIMES, by_axis(readings), strict=True
        ):
            seen = dict(zip(universe.observe, values, strict=False))
            ledger.append("experiment", {"trial": trial(controls, times), "readings": seen})
        problem = Problem(form, universe.design, DESIGN_TIMES, readings)
        point, covariance = problem.fit()

        trials = enumerate(map(trial, exam.trials, exam.times))
        ledger.append("questions", [{"stretch": i >= TESTS, "trial": each} for i, each in trials])
        fitted = problem.constants(point)
        points, reach = problem.forecast(point, covariance, exam.trials, exam.times)
        middle, half = by_axis(split(points)), by_axis(reach)
        forecast = columns(point=middle, low=middle - half, high=middle + half)
        ledger.append("seal", {"law": form.law, "constants": named(fitted), "forecast": forecast})

        probes = by_axis(split(exam.truth))
        ledger.append(
            "truth", columns(probes=probes, span=split(exam.spans), rest=split(exam.rests))
        )
        by_law = form.run(fitted, exam.trials, exam.times)
        grade = exam.grade(points, reach, by_law, axes)
        grade["constants"] = named(abs(fitted / constants - 1))
        ledger.append("grade", grade)
        ledger.append("reveal", reveal)
    return grade


def observe(paths: Array, axes: int, random: np.random.Generator) -> Array:
    x, y = paths.real, paths.imag
    readings = np.full((*paths.shape, 2), np.nan)
    readings[..., :axes] = split(paths)[..., :axes] + random.normal(0, NOISE, (*x.shape, axes))
    readings[(x < 0) | (x > FRAME[0]) | (y < 0) | (y > FRAME[1])] = np.nan
    return readings


def by_axis(values: Array) -> Array:
    """Swaps time and axis, which leaves each column whole in memory, as orjson needs."""
    return np.ascontiguousarray(values.swapaxes(1, 2))
