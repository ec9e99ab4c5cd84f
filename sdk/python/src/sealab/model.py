"""Trials, the columns of numbers that they give, and fits to those."""

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Column: TypeAlias = NDArray[np.float64]
"""Numbers in which NaN marks a gap."""

Flags: TypeAlias = NDArray[np.bool_]

Values: TypeAlias = dict[str, float]
"""Numbers by name: controls or constants."""

Series: TypeAlias = dict[str, Column]
"""Columns by name, with a row for each row of a `Trial`."""

Runs: TypeAlias = list[list[Series]]
"""What a `Batch` gives: `runs[c][t]` is trial `t` under the constants `c`."""


@dataclass(frozen=True)
class Trial:
    """One run from `t = 0` under `controls`, read at `times`, which ascend.

    In a static universe it is instead one reading for each row of `settings`, which has a column
    for each control.
    """

    controls: Values = field(default_factory=dict)
    times: Column = field(default_factory=lambda: np.empty(0))
    settings: Series = field(default_factory=dict)

    @property
    def rows(self) -> int:
        """How many readings of each observable the trial gives."""
        return len(next(iter(self.settings.values()), self.times))


@dataclass(frozen=True)
class Batch:
    """Every trial under every set of constants."""

    constants: list[Values]
    trials: list[Trial]
    tolerance: float | None = None
    """The relative error that the caller accepts for speed. Without it the results are truth."""


@dataclass(frozen=True)
class Dataset:
    """What one trial read, with gaps where it read nothing."""

    trial: Trial
    values: Series
    confidence: Series = field(default_factory=dict)
    """How far the sensor trusts each reading. A fit learns what that is worth."""


@dataclass(frozen=True)
class Unknown:
    """What is known of a constant before a fit."""

    guess: float | None = None
    """Where the search begins: the middle of the range, or else 1, if absent."""
    range: tuple[float, float] | None = None
    """The search covers this range and stays in it. Equal ends fix the constant."""


@dataclass(frozen=True)
class Fit:
    """The constants that fit best, and how well the data fix them."""

    constants: Values
    stderr: dict[str, float | None]
    """`None` for a constant that the data cannot tell from the others."""
    covariance: NDArray[np.float64]
    """Rows and columns are in the order of `constants`."""
    rss: float
    deviance: float
    """-2 log likelihood, to compare laws on the same data. It has no penalty for constants."""
    readings: int
    degrees_of_freedom: int
    """Of the Student's distribution that goes with the covariance."""
    tolerance: float
