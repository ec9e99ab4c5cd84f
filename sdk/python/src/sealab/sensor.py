"""Sensors: the only way that a scientist sees an experiment."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._channel import Channel
from .errors import Invalid
from .model import Column, Flags, Series, Values

Image: TypeAlias = NDArray[np.uint8]
"""Bytes indexed by row from the top, column and channel."""

_FRAMES_PER_CALL = 4


class Sensor(ABC):
    """Turns what happened, or a film of it, into readings."""

    @abstractmethod
    def describe(self) -> "SensorCard": ...

    @abstractmethod
    def sense(self, view: "View", footage: "Footage") -> "Sensed":
        """Reads one experiment. `footage` is empty unless the card asks for frames."""


@dataclass(frozen=True)
class SensorCard:
    """What a sensor needs and what it promises."""

    input: Literal["truth", "truth_and_level", "frames"]
    """A sensor that imitates one that reads frames asks for the truth and the camera level."""
    reports: str
    """A sentence for the scientist's brief on what the readings are."""


@dataclass(frozen=True)
class Truth:
    """The exact observables of one experiment, with gaps where a body is out of frame."""

    times: Column
    """The time of each row; empty in a static universe."""
    values: Series
    noise: Values
    """The usual standard deviation of a measurement of each observable."""
    seed: str
    """256 bits in hexadecimal, which differ between worlds, experiments and repeats."""
    bodies: dict[str, list[str]] = field(default_factory=dict)
    """The observed names of each body that moves."""
    camera: int | None = None
    """The camera level, 0 to 3, if the card asks for it."""

    def random(self) -> "np.random.Generator":
        """The source of any randomness. Each call starts the same stream afresh."""
        return np.random.default_rng(int(self.seed, 16))


@dataclass(frozen=True)
class Prompt:
    """Points a body out, as a person would with a tap or a box."""

    body: str
    moves: bool
    frame: int
    """The first frame in which the body is in view."""
    point: tuple[float, float]
    """The whole pixel nearest to its centre in that frame: x, y."""
    bounds: tuple[float, float, float, float] | None
    """A loose box around it there: left, top, right, bottom. A tap on a user's video has none."""
    noun: str | None = None
    """What a person would call it, such as `marble`. A user's video has no words."""
    shape: str | None = None
    """`circle` or `rectangle`."""


@dataclass(frozen=True)
class Clip:
    """A film to be tracked. Positions are image pixels: y down, centres at integers."""

    width: int
    height: int
    times: Column
    prompts: list[Prompt]
    """One for each body that comes into view."""


class View:
    """What a sensor is shown of one experiment: the truth or a clip, never both."""

    def __init__(self, shown: Truth | Clip) -> None:
        self._shown = shown

    def truth(self) -> Truth:
        if isinstance(self._shown, Truth):
            return self._shown
        raise Invalid("it asked for the truth, but its card asks for frames")

    def clip(self) -> Clip:
        if isinstance(self._shown, Clip):
            return self._shown
        raise Invalid("it asked for a clip, but its card asks for the truth")


class Footage:
    """A clip's RGB frames, fetched as needed so that memory need not grow with its length."""

    def __init__(self, host: Channel, frames: int, height: int, width: int) -> None:
        self._host = host
        self._frames = range(frames)
        self._shape = (height, width)

    def __len__(self) -> int:
        return len(self._frames)

    def __getitem__(self, index: int) -> Image:
        if isinstance(index, slice):
            raise Invalid("footage takes one index at a time", "use `planes(start, stop)`")
        start = self._frames[index]
        return self.planes(start, start + 1)[0]["colour"]

    def __iter__(self) -> Iterator[Image]:
        for start in self._frames[::_FRAMES_PER_CALL]:
            for planes in self.planes(start, min(start + _FRAMES_PER_CALL, len(self))):
                yield planes["colour"]

    def planes(self, start: int, stop: int) -> list[dict[str, Image]]:
        """Every plane, by name, of each frame from `start` up to `stop`."""
        frames = self._host.call("frames", {"start": start, "end": stop})["frames"]
        return [
            {
                plane["name"]: plane["data"].reshape(*self._shape, plane["channels"])
                for plane in frame["planes"]
            }
            for frame in frames
        ]

    def segment(self, model: str, prompt: str) -> str:
        """SAM's text for the whole clip, which it sees padded to even sides.

        `prompt` is one noun phrase, or boxes and points in SAM's own notation. The text is empty if
        nothing matched. It needs the `segment` capability.
        """
        return self._host.ask(str, "segment", {"model": model, "prompt": prompt})

    def sound(self) -> tuple[float, Column]:
        """The samples in a second, and one channel of them from -1 to 1. Without any it is `Invalid`."""
        sound = self._host.call("sound")["sound"]
        return sound["rate"], np.array(sound["samples"], float)


@dataclass(frozen=True)
class Readings:
    """What a scientist learns from one experiment, by observed name."""

    values: Series
    confidence: Series = field(default_factory=dict)
    """From 0 to 1, where the sensor judges its own readings."""
    border: dict[str, Flags] = field(default_factory=dict)
    """True where the edge of the frame cuts the body, which biases the reading."""
    swap: dict[str, Flags] = field(default_factory=dict)
    """True where the sensor took the body for another, or another for it."""


@dataclass(frozen=True)
class Track:
    """One body's centre in each frame, in image pixels, with gaps where it was not seen."""

    x: Column
    y: Column
    confidence: Column | None = None
    border: Flags | None = None
    width: float | None = None
    """The body's width across its motion, in pixels."""
    shake: tuple[Column, Column] | None = None
    """If the camera shakes, how far the whole picture is shifted in each frame, along x and y."""
    swap: Flags | None = None
    """True where the sensor took the body for another, or another for it."""


Sensed: TypeAlias = Readings | dict[str, Track]
"""A sensor's answer: readings for the truth, tracks by body for frames."""
