"""Reads the payloads of sealab's ledgers as the peer's arrays."""

from typing import Any

import numpy as np

from .exam import Exam
from .laws import CENTRE, Array
from .universe import Universe


def read_trials(universe: Universe, entries: list[Any]) -> tuple[Array, Array]:
    """The controls and times of experiments or questions."""
    trials = [entry["trial"] for entry in entries]
    return universe.trials(trials), np.array([trial["times"] for trial in trials])


def read_readings(universe: Universe, experiments: list[Any]) -> Array:
    readings = np.full((len(experiments), len(experiments[0]["trial"]["times"]), 2), np.nan)
    for axis, name in enumerate(universe.observe):
        columns = [experiment["readings"]["values"][name] for experiment in experiments]
        readings[..., axis] = np.array(columns, float)
    return readings


def read_exam(universe: Universe, questions: list[Any], truth: list[Any]) -> Exam:
    # The block's y is not observed, and stays on its rail.
    rail = {"probes": CENTRE.imag, "span": 0, "rest": CENTRE.imag}

    def points(key: str) -> Array:
        return np.array(
            [test["x"][key] + 1j * np.array(test.get("y", rail)[key]) for test in truth]
        )

    return Exam(*read_trials(universe, questions), *map(points, rail))
