"""Scientists, and the lab that they work in."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from ._channel import Channel
from .brief import Brief, Experiment
from .model import Batch, Column, Dataset, Fit, Runs, Trial, Unknown, Values
from .sensor import Readings


class Scientist(ABC):
    """Studies one world and seals what it has found. Each episode gets a new process."""

    @abstractmethod
    def investigate(self, lab: "Lab") -> None:
        """Returning or raising without a seal forfeits the episode."""

    def answer(self, query: "Query", lab: "Lab") -> object:
        """Replies to a problem's question. `None` means that it answers none, and works by numbers."""
        return None


@dataclass(frozen=True)
class Query:
    """A problem's typed question."""

    stage: str
    prompt: str
    schema: Any
    """The JSON schema of a reply."""
    data: Any = None
    """What the prompt says, for programs."""


@dataclass(frozen=True)
class Measurement:
    """One experiment, as the sensor saw it."""

    trial: Trial
    readings: Readings

    def dataset(self) -> Dataset:
        """The readings fit for a fit: those that the edge of the frame has biased become gaps."""
        values = {
            name: np.where(self.readings.border.get(name, False), np.nan, column)
            for name, column in self.readings.values.items()
        }
        return Dataset(self.trial, values, self.readings.confidence)


@dataclass(frozen=True)
class Question:
    """A test whose observables are to be forecast at each row of its trial."""

    stretch: bool
    """Whether it reaches beyond what experiments could."""
    trial: Trial


@dataclass(frozen=True)
class Theory:
    """A scientist's own law, without the values of its constants."""

    law: str
    start: str = ""
    """Initial values for states that the brief's `start` does not cover."""


@dataclass(frozen=True)
class Prediction:
    """A point for each row of a question and, optionally, a central 80% interval."""

    point: Column
    low: Column | None = None
    high: Column | None = None


Answer: TypeAlias = dict[str, Prediction]
"""The forecast for one question, by observed name."""


@dataclass(frozen=True, kw_only=True)
class Alternative:
    """A law that a scientist has not ruled out."""

    law: str
    constants: Values = field(default_factory=dict)
    weight: float
    """Its share of the scientist's belief, from 0 to 1."""


@dataclass(frozen=True, kw_only=True)
class Seal:
    """A scientist's final word: a law, a forecast, or both."""

    law: str | None = None
    start: str | None = None
    """Initial values for the law's own states."""
    constants: Values = field(default_factory=dict)
    forecast: list[Answer] | None = None
    """An answer to each question, in order. Without it the law is run for the points."""
    explanation: str | None = None
    alternatives: list[Alternative] | None = None
    """Runner-up laws, which are shown but not graded."""


@dataclass(frozen=True)
class TrueForm:
    """What the `true_form` capability tells: the form of the law, but not its constants."""

    constants: dict[str, tuple[float, float]]
    """The range of each constant."""
    theory: Theory | None
    """Absent in a universe written in code."""
    design: list[Experiment]
    """The universe's fixed design, which may be empty."""


@dataclass(frozen=True)
class Tool:
    """One of the lab's tools, as a language model is told of it."""

    name: str
    description: str
    parameters: dict[str, Any]
    """A JSON schema of its arguments."""


class Lab:
    """A scientist's only way to the world. After an `Invalid` error the episode goes on."""

    def __init__(self, host: Channel) -> None:
        self._host = host

    def brief(self) -> Brief:
        return self._host.ask(Brief, "brief")

    def experiment(self, experiment: Experiment) -> Measurement:
        """Spends one of the brief's experiments. It is refused once the questions were asked for."""
        return self._host.ask(Measurement, "experiment", experiment)

    def measurements(self) -> list[Measurement]:
        """Every measurement so far, with any that the episode opened on."""
        return self._host.ask(list[Measurement], "measurements")

    def questions(self) -> list[Question]:
        """Gives the tests, and closes experiments for good."""
        return self._host.ask(list[Question], "questions")

    def simulate(self, theory: Theory | str, batch: Batch) -> Runs:
        """Runs the scientist's own law."""
        return self._host.ask(Runs, "simulate", {"theory": _theory(theory), "batch": batch})

    def fit(
        self,
        theory: Theory | str,
        unknowns: Mapping[str, Unknown],
        data: Sequence[Dataset] | None = None,
        loss: Literal["robust", "ordinary"] = "robust",
    ) -> Fit:
        """Fits the scientist's own law to `data`, or else to every experiment so far."""
        params = {"theory": _theory(theory), "unknowns": unknowns, "data": data, "loss": loss}
        return self._host.ask(Fit, "fit", params)

    def seal(self, seal: Seal) -> None:
        """Ends the episode, unless the seal is refused as malformed."""
        self._host.call("seal", seal)

    def tools(self) -> list[Tool]:
        """The tools that every agent gets, by whatever way it comes in."""
        return self._host.ask(list[Tool], "tools")

    def use_tool(self, name: str, arguments: Mapping[str, Any] | str = "{}") -> dict[str, Any]:
        """`arguments` may be JSON text, as a model writes them."""
        return self._host.ask(dict[str, Any], "use_tool", {"name": name, "arguments": arguments})

    def chat(self, request: Mapping[str, Any]) -> dict[str, Any]:
        """Sends a Chat Completions request through the gate. Needs the `chat` capability."""
        return dict(self._host.call("chat", {"request": request})["completion"]["response"])

    def record(self, label: str, value: Mapping[str, str | float] | str | float) -> None:
        """Puts something of your own into the ledger, such as the version of a prompt."""
        self._host.call("record", {"label": label, "value": value})

    def true_form(self) -> TrueForm:
        """Needs the `true_form` capability, whose use the ledger records."""
        return self._host.ask(TrueForm, "true_form")

    def prior(self, draws: int) -> Runs:
        """What so many other worlds do in the tests. It closes experiments, and needs `true_form`."""
        return self._host.ask(Runs, "prior", {"draws": draws})

    def simulate_true_form(self, batch: Batch) -> Runs:
        """Runs the true form with the caller's constants. Needs the `true_form` capability."""
        return self._host.ask(Runs, "simulate_true_form", batch)


def _theory(theory: Theory | str) -> Theory:
    return Theory(theory) if isinstance(theory, str) else theory
