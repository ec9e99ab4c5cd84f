"""An episode's ledger as arrays. Axes come last, and lengths are from the middle of the frame."""

import math
from dataclasses import dataclass

import numpy as np
from common import Json, payloads
from numpy.typing import NDArray

Array = NDArray[np.float64]

FRAME_RATE = 30
MIDDLE = {"x": 320.0, "y": 240.0}
# Lengths are in this many px, so that every variable is of order 1.
UNIT = 100.0
# A reading this near to touching a fixed body, in px, counts as contact.
CONTACT_MARGIN = 6


@dataclass(frozen=True)
class Episode:
    readings: list[Array]
    """For each experiment, by frame, with NaN in gaps."""
    starts: Array
    """Position and velocity, for each experiment and then each ordinary test."""
    probes: NDArray[np.int64]
    """The frames that each test asks for."""
    truth: Array
    extents: Array
    sealed: Array | None
    """The recorded scientist's own points, if it sealed a forecast."""

    def error(self, points: Array) -> float:
        """sealab's `error`, for points by test and probe."""
        misses = np.sqrt(((points - self.truth) ** 2).sum(axis=2).mean(axis=1))
        return float(np.fmin(misses / self.extents, 1).mean())


def read(ledger: str) -> Episode:
    (opening,), (questions,), (truth,), (seal,) = (
        payloads(ledger, kind) for kind in ("open", "questions", "truth", "seal")
    )
    brief, experiments = opening["brief"], payloads(ledger, "experiment")
    axes = brief["observe"]
    tests = [index for index, question in enumerate(questions) if not question["stretch"]]
    trials = [entry["trial"] for entry in experiments + [questions[test] for test in tests]]

    def of_tests(answers: list[Json], key: str) -> Array:
        columns = [{axis: answers[test][axis][key] for axis in axes} for test in tests]
        return np.array([_centred(each, axes) for each in columns])

    readings = [_centred(each["readings"]["values"], axes) for each in experiments]
    spans = np.array([[truth[test][axis]["span"] for axis in axes] for test in tests])
    times = np.array([questions[test]["trial"]["times"] for test in tests])
    return Episode(
        readings=[_until_contact(track, brief) for track in readings],
        starts=np.array([_start(brief, trial["controls"]) for trial in trials]),
        probes=np.rint(times * FRAME_RATE).astype(np.int64),
        truth=of_tests(truth, "probes"),
        extents=np.linalg.norm(spans, axis=1) / UNIT,
        sealed=of_tests(seal["forecast"], "point") if seal.get("forecast") else None,
    )


def _centred(columns: Json, axes: list[str]) -> Array:
    return np.array([(np.array(columns[axis], float) - MIDDLE[axis]) / UNIT for axis in axes]).T


def _start(brief: Json, controls: Json) -> Array:
    """The built-in universes start with one plain formula on each line."""
    names = {"sin": math.sin, "cos": math.cos, "pi": math.pi} | controls
    statements = (line.split("=") for line in brief["start"].strip().splitlines())
    values = {name.strip(): eval(formula, names) for name, formula in statements}
    axes = brief["observe"]
    velocity = [values[f"{axis}'"] / UNIT for axis in axes]
    return np.array([_centred(values, axes), velocity])


def _until_contact(track: Array, brief: Json) -> Array:
    bodies = brief["bodies"].values()
    (mover,) = (body for body in bodies if isinstance(body["x"], str))
    for fixed in (body for body in bodies if body is not mover):
        distances = UNIT * np.linalg.norm(track - _centred(fixed, brief["observe"]), axis=1)
        touching = distances < fixed["radius"] + mover["radius"] + CONTACT_MARGIN
        track = np.where(np.logical_or.accumulate(touching)[:, None], np.nan, track)
    return track
