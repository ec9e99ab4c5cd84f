"""Open problems: research questions put through measure, seal, then grade."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from ._channel import Channel
from .brief import Advice
from .model import Column


class Problem(ABC):
    """Puts a research question through seal, measure, then grade."""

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
class PastEpisode:
    """A graded episode in a folder, whose `id` is the head of its ledger."""

    id: str
    universe: str
    world: str
    """Equal for episodes of one world."""
    scientist: str
    sensor: str
    camera: int | None
    forfeit: bool
    is_installed: bool
    sealed: Advice | None


@dataclass(frozen=True)
class Archive:
    episodes: list[PastEpisode]
    unfinished: int


@dataclass(frozen=True)
class Retest:
    """The tests of a past episode, put to a fresh scientist that may run no experiment."""

    episode: str
    scientist: str
    advice: Advice | None = None
    with_readings: bool = False
    repeat: int = 0


@dataclass(frozen=True)
class Retested:
    """`misses` are the forecast less the truth at each probe, as a share of the truth's span."""

    score: Score
    sealed: Advice | None
    misses: Column
    usd: float


@dataclass(frozen=True)
class Quote:
    digest: str
    """The scientist's. Put it in the name given to `resume`, so that an edited one is asked again."""
    usd: float | None
    """What one of its episodes is likely to cost, if that can be told."""


@dataclass(frozen=True)
class Note:
    label: str
    value: Any


@dataclass(frozen=True)
class Earlier:
    """What earlier runs put in a ledger, in order."""

    seals: list[Note]
    records: list[Note]


@dataclass(frozen=True)
class Trace:
    """One series of a chart: points, or a `line`, with any intervals from `low` to `high`."""

    name: str
    x: Sequence[float] | Column
    y: Sequence[float] | Column
    low: Sequence[float] | Column = ()
    high: Sequence[float] | Column = ()
    line: bool = False


@dataclass(frozen=True)
class Chart:
    title: str
    axes: tuple[str, str]
    traces: Sequence[Trace]
    categories: Sequence[str] = ()
    log_y: bool = False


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
    charts: Sequence[Chart] = ()


class Notebook:
    """A problem's ledger, and its way to run episodes."""

    def __init__(self, host: Channel) -> None:
        self._host = host

    def resume(self, name: str = "") -> Earlier:
        """Goes on in the ledger that runs with this name share. It must come before any writing."""
        return self._host.ask(Earlier, "resume", {"name": name})

    def seal(self, label: str, value: object) -> None:
        """Commits to a prediction. A label can be sealed once, and only before it is recorded."""
        self._host.call("predict", {"label": label, "value": value})

    def record(self, label: str, value: object) -> None:
        """Records a measurement."""
        self._host.call("record", {"label": label, "value": value})

    def play(self, plan: EpisodePlan) -> Score:
        """Plays an episode. Needs the `episodes` capability. A fault is an error, never a score."""
        return self._host.ask(Score, "play", plan)

    def progress(self, done: int, total: int, doing: str = "") -> None:
        self._host.call("progress", {"done": done, "total": total, "doing": doing})

    def table(self, path: str) -> list[Column]:
        """The columns of a table of numbers, whose path is one of the problem's arguments."""
        return self._host.ask(list[Column], "table", {"path": path})

    def text(self, path: str) -> str:
        """A file's text. It may then read the paths that this file quotes, from the file's folder."""
        return self._host.ask(str, "text", {"path": path})

    def call(self, method: str, params: object) -> Any:
        """Any other call of the protocol, such as `ask` or `examinations`, in plain JSON values."""
        (reply,) = self._host.call(method, params).values()
        return reply

    def chat(self, request: Mapping[str, object]) -> Any:
        """The reply to a Chat Completions request. Needs the `chat` capability."""
        return self._host.call("chat", {"request": request})["completion"]["response"]

    def archive(self, path: str) -> Archive:
        """Verifies and lists the episodes in a folder. Needs `episodes`, as the next two do."""
        return self._host.ask(Archive, "archive", {"path": path})

    def retest(self, retests: Sequence[Retest]) -> list[Retested]:
        """Plays these side by side, but for any that the ledger has already."""
        return self._host.ask(list[Retested], "retest", retests)

    def quote(self, scientist: str) -> Quote:
        return self._host.ask(Quote, "quote", {"scientist": scientist})
