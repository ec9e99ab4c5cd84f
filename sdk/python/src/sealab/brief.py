"""All that a scientist is told before its first experiment."""

from dataclasses import dataclass, field
from random import Random

import numpy as np

from .model import Series, Values


@dataclass(frozen=True)
class Control:
    """Something that an experimenter sets."""

    min: float
    max: float
    unit: str = ""

    def at(self, fraction: float) -> float:
        """The value at a fraction of the way from `min` to `max`."""
        return min(max(self.min + (self.max - self.min) * fraction, self.min), self.max)


@dataclass(frozen=True)
class Body:
    """A thing in the scene. Each coordinate is an observed name or a number."""

    x: str | float
    y: str | float
    radius: float | None = None
    size: tuple[float, float] | None = None
    colour: str | None = None


@dataclass(frozen=True)
class Limits:
    """A scientist's budget for one episode."""

    experiments: int
    seconds: float
    """The longest experiment."""
    settings: int
    """The most settings in one experiment on a static universe."""
    turns: int
    """Attempts to experiment or to seal, refused ones included."""
    seal_tries: int
    allowance: int
    """Runs of a law that the lab computes for `simulate` and `fit`."""
    time: float
    """The wall-clock time of the whole episode, in seconds."""


@dataclass(frozen=True)
class Experiment:
    """`controls` and `seconds` (3 if absent), or in a static universe `settings`."""

    controls: Values = field(default_factory=dict)
    seconds: float | None = None
    settings: Series = field(default_factory=dict)


@dataclass(frozen=True)
class Advice:
    """What somebody else concluded. It may be wrong."""

    law: str | None = None
    """With its constants written in."""
    start: str | None = None
    explanation: str | None = None


@dataclass(frozen=True)
class Brief:
    """The public part of a universe, with the sensor and the limits of one episode."""

    universe: str
    description: str
    observe: list[str]
    start: str
    """How each experiment begins, in the law language. A scientist's law inherits it."""
    controls: dict[str, Control]
    bodies: dict[str, Body]
    is_static: bool = field(metadata={"key": "static"})
    """Whether observables depend on the controls alone, with no time."""
    substeps: int
    sensor: str
    """What the sensor reports."""
    limits: Limits
    advice: Advice | None = None

    def space_filling_design(self, seed: int = 0) -> list[Experiment]:
        """Experiments that spend the whole budget on a Latin hypercube of the controls."""
        random = Random(seed)
        experiments = range(self.limits.experiments)
        rows = self.limits.settings if self.is_static else 1
        count = len(experiments) * rows

        grids = {}
        for name, control in self.controls.items():
            parts = random.sample(range(count), count)
            values = [control.at((part + random.random()) / count) for part in parts]
            grids[name] = np.reshape(values, (len(experiments), rows))

        def experiment(index: int) -> Experiment:
            if self.is_static:
                return Experiment(settings={name: grid[index] for name, grid in grids.items()})
            controls = {name: float(grid[index, 0]) for name, grid in grids.items()}
            return Experiment(controls, self.limits.seconds)

        return [experiment(index) for index in experiments]
