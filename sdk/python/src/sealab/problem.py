"""Open problems: research questions put through measure, seal, then grade."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from ._channel import Channel


class Problem(ABC):
    @abstractmethod
    def solve(self, arguments: list[str], notebook: "Notebook") -> "Findings":
        """`arguments` are the words that follow the problem's name on the command line."""


@dataclass(frozen=True)
class EpisodePlan:
    """An episode to play. Plugins are named as on the command line."""

    universe: str
    sensor: str
    scientist: str
    camera: int = 0
    seed: int = 0
    """Equal seeds give equal worlds within one run of a problem."""


@dataclass(frozen=True)
class Score:
    """The main figures of an episode's grade. A forfeit has the worst of each."""

    forfeit: bool
    error: float
    passed: bool = field(metadata={"key": "pass"})
    stretch_error: float
    strict: bool
    coverage: float
    interval_score: float
    reward: float


@dataclass(frozen=True)
class Table:
    title: str
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]


@dataclass(frozen=True)
class Findings:
    """What a problem found, for the host to render."""

    summary: str = ""
    """The conclusion, in a sentence or two."""
    values: Mapping[str, object] = field(default_factory=dict)
    """The headline figures, which are the keys of `--json`."""
    tables: Sequence[Table] = ()


class Notebook:
    """A problem's ledger, and its way to run episodes."""

    def __init__(self, host: Channel) -> None:
        self._host = host

    def seal(self, label: str, value: object) -> None:
        """Commits to a prediction. A label can be sealed once, and only before it is recorded."""
        self._host.call("predict", {"label": label, "value": value})

    def record(self, label: str, value: object) -> None:
        """Records a measurement."""
        self._host.call("record", {"label": label, "value": value})

    def play(self, plan: EpisodePlan) -> Score:
        """Plays an episode. Needs the `episodes` capability. A fault is an error, never a score."""
        return self._host.ask(Score, "play", plan)
