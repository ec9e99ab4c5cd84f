"""Reads the ranges, design and filters of a universe file, so that both sides use the same."""

import math
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from .laws import CONTROLS, FORMS, Array, Filter, compiled, frame_times, simulate, unfiltered

MARGIN = 0.15
# The errors allowed in one step, in px. For truth, the loosest that keeps a run within 0.001 px;
# for fits and forecasts, the loosest that costs no accuracy or coverage.
TOLERANCES = {
    ("orbit", "power"): (1e-6, 2e-3),
    ("orbit", "screened"): (2e-6, 2e-3),
    ("projectile", "power"): (4e-5, 1e-1),
    ("projectile", "mixed"): (7e-5, 1e-1),
    ("tethered_block", "viscous"): (4e-6, 4e-3),
    ("tethered_block", "dry"): (3e-7, 4e-3),
}


@dataclass(frozen=True)
class Form:
    name: str
    number: int
    constants: list[str]
    ranges: Array
    law: str
    exact: float
    rough: float

    def run(self, constants: Array, trials: Array, times: Array) -> Array:
        """Exact paths, by trial and time."""
        paths: Array = simulate(self.number, constants[None], trials, times, self.exact, False)[0]
        return paths


@dataclass(frozen=True)
class Section:
    """The rules for one kind of test."""

    count: int
    ranges: Array
    times: Array
    probes: Array
    keep: Filter


class Universe:
    def __init__(self, path: Path) -> None:
        self.text = path.read_text()
        self.file = file = tomllib.loads(self.text)
        self.name: str = file["name"]
        if self.name not in FORMS:
            raise SystemExit(f"{path}: only the laws of {', '.join(FORMS)} are written in numba")
        self.observe: list[str] = file["observe"]
        self.controls = CONTROLS[self.name]
        self.forms = {name: self._form(name) for name in FORMS[self.name]}
        self.design = self.trials(file["design"])

        plan = file["tests"]
        own = {name: [span["min"], span["max"]] for name, span in file["controls"].items()}
        middle = table(own, self.controls) @ [[1 - MARGIN, MARGIN], [MARGIN, 1 - MARGIN]]
        wide = table(own | plan.get("stretch", {}), self.controls)
        self.sections = [
            self._section(4, middle, plan.get("seconds", 4), plan.get("keep", [])),
            self._section(2, wide, plan.get("stretch_seconds", 8), plan.get("stretch_keep", [])),
        ]

    def trials(self, trials: list[dict[str, Any]]) -> Array:
        return np.array([table(trial["controls"], self.controls) for trial in trials])

    def _form(self, name: str) -> Form:
        (number, constants), entry = FORMS[self.name][name], self.file["forms"][name]
        law = f"{entry['law']}\n{self.file['law']}"
        ranges = table(entry["constants"], constants)
        return Form(name, number, constants, ranges, law, *TOLERANCES[self.name, name])

    def _section(self, count: int, ranges: Array, seconds: float, keep: list[str]) -> Section:
        times = frame_times(seconds)
        probes = np.linspace(len(times) // 8, len(times) - 1, 6).round().astype(int)
        return Section(count, ranges, times, probes, self._filter(keep) if keep else unfiltered)

    def _filter(self, conditions: list[str]) -> Filter:
        """Compiles the conditions, which but for `^` are Python already."""
        source = f"""def keep(t, place, controls):
            x, y = place.real, place.imag
            {"; ".join(f"{name} = controls[{i}]" for i, name in enumerate(self.controls))}
            return ({") and (".join(conditions).replace("^", "**")})"""
        scope: dict[str, Any] = vars(math) | {"__name__": __name__}
        scope["hypot"] = compiled(lambda x, y: math.sqrt(x * x + y * y))
        exec(source, scope)  # noqa: S102
        keep: Filter = compiled(scope["keep"])
        return keep


def table(values: dict[str, Any], names: list[str]) -> Array:
    return np.array([values[name] for name in names], float)
