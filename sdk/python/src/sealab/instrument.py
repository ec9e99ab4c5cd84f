"""Instruments: sensors that take typed measurements of a clip, such as what is in it."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from .errors import Invalid
from .sensor import Clip, Footage, Sensed, Sensor, SensorCard, View


class Instrument(Sensor):
    """Its manifest lists its `operations`. One that also tracks overrides `describe` and `sense`."""

    @abstractmethod
    def examine(self, clip: Clip, task: "Task", footage: Footage) -> "Found":
        """Raising `Invalid` abstains, and raising anything else is a crash."""

    def describe(self) -> SensorCard:
        return SensorCard("frames", "")

    def sense(self, view: View, footage: Footage) -> Sensed:
        raise Invalid("it examines clips, and tracks nothing")


@dataclass(frozen=True)
class Task:
    """What is to be measured in every frame of a clip."""

    operation: Literal["detect", "segment", "depth", "count", "text", "sound", "event"]
    noun: str | None = None
    colour: str | None = None
    shape: str | None = None


@dataclass(frozen=True)
class Detection:
    """In image pixels."""

    centre: tuple[float, float]
    bounds: tuple[float, float, float, float]
    """Left, top, right and bottom."""
    area: float
    text: str = ""
    depth: float | None = None

    @staticmethod
    def of_box(left: float, top: float, right: float, bottom: float) -> "Detection":
        centre = ((left + right) / 2, (top + bottom) / 2)
        return Detection(centre, (left, top, right, bottom), (right - left) * (bottom - top))


@dataclass(frozen=True)
class Found:
    """Measurements, and never a verdict. Each operation fills one field."""

    frames: Sequence[Sequence[Detection]] = ()
    counts: Sequence[int] = ()
    windows: Sequence[tuple[float, float]] = ()
