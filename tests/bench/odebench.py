"""Scores `sealab discover` on ODEBench: it sees one trajectory, and is judged on the other.

The law is integrated by scipy from the second start, and scored by variance-weighted R² against
the stored trajectory. No law, or one that diverges, is a miss. So is a second-order law, as the start
gives no velocities.
"""

import argparse
import json
import re
import resource
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce
from pathlib import Path
from statistics import mean, median
from typing import Any

import numpy as np
from common import ROOT, SEALAB, print_table
from numpy.typing import NDArray
from scipy.integrate import solve_ivp

Array = NDArray[np.float64]

GOOD = 0.9
MAX_EVALUATIONS = 100_000
FUNCTIONS: dict[str, Any] = {
    **{name: getattr(np, name) for name in ["sin", "cos", "tan", "sinh", "cosh", "tanh"]},
    **{name: getattr(np, name) for name in ["exp", "log", "sqrt", "abs", "sign"]},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ["sin", "cos", "tan", "tan2"]},
    "hypot": lambda *values: reduce(np.hypot, values),
    "if_": lambda condition, yes, no: yes if condition else no,
    "min": min,
    "max": max,
    "pi": np.pi,
}


@dataclass(frozen=True)
class Outcome:
    system: int
    law: str
    r2: float
    cpu_seconds: float


class Scope(dict[str, Any]):
    """Evaluates each statement of a law when it is first needed."""

    def __init__(self, formulas: dict[str, Any], known: dict[str, float]) -> None:
        super().__init__(known)
        self.formulas = formulas

    def __missing__(self, name: str) -> Any:
        self[name] = eval(self.formulas[name], FUNCTIONS, self)
        return self[name]


def rates_of(law: str, names: list[str]) -> tuple[list[str], Callable[[float, Array], list[float]]]:
    """The states of a law, with `_d` for a prime, and their rates."""
    text = re.sub(r"#.*", "", law).replace("'", "_d").replace("^", "**").replace("if(", "if_(")
    statements = (line.split("=", 1) for line in re.split(r"[;\n]", text) if line.strip())
    formulas = {left.strip(): compile(right.strip(), "law", "eval") for left, right in statements}
    states = names + [f"{name}_d" for name in names if f"{name}_d_d" in formulas]
    calls = iter(range(MAX_EVALUATIONS))

    def rates(t: float, values: Array) -> list[float]:
        if next(calls, None) is None:
            raise ArithmeticError("the law is too stiff to follow")
        scope = Scope(formulas, dict(zip(states, values, strict=True), t=np.float64(t)))
        return [float(scope[f"{state}_d"]) for state in states]

    return states, rates


def score(law: str, names: list[str], t: Array, truth: Array) -> float:
    start = dict(zip(names, truth[:, 0], strict=True))
    try:
        states, rates = rates_of(law, names)
        first = [start[state] for state in states]
        with np.errstate(all="ignore"):
            run = solve_ivp(rates, (t[0], t[-1]), first, "LSODA", t, rtol=1e-8, atol=1e-10)
    # Events, and states that are no column, cannot be started from ODEBench's values.
    except (ArithmeticError, KeyError, NameError, SyntaxError):
        return -np.inf
    if not run.success or not np.isfinite(run.y).all():
        return -np.inf
    spread = truth - truth.mean(axis=1, keepdims=True)
    return float(1 - np.sum((run.y[: len(names)] - truth) ** 2) / np.sum(spread**2))


def attempt(system: dict[str, Any], t: Array, noise: float, options: argparse.Namespace) -> Outcome:
    seen, unseen = np.array(system["y"])
    names = [f"x{index}" for index in range(len(seen))]
    random = np.random.default_rng([options.seed, system["id"]])
    readings = seen * (1 + noise * random.standard_normal(seen.shape))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(options.keep or folder) / f"{system['id']}-{noise}.csv"
        header = ",".join(["t", *names])
        np.savetxt(path, np.column_stack([t, *readings]), "%.17g", ",", header=header, comments="")
        command = [str(SEALAB), "discover", str(path), "--scientist", options.scientist, "--json"]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(command, check=False, capture_output=True, text=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    if done.returncode == 2:
        raise SystemExit(done.stderr)
    if done.returncode:
        return Outcome(system["id"], done.stderr.strip(), -np.inf, seconds)
    law = json.loads(done.stdout)["law"]
    return Outcome(system["id"], law, score(law, names, t, unseen), seconds)


def row(outcome: Outcome) -> list[object]:
    law = re.sub(r"\d+\.\d+(e-?\d+)?", lambda number: f"{float(number[0]):.4g}", outcome.law)
    cells = [f"{outcome.r2:.4g}", f"{outcome.cpu_seconds:.2f}", f"`{'; '.join(law.splitlines())}`"]
    return [outcome.system, *cells]


def summary(noise: float, outcomes: list[Outcome]) -> list[str]:
    good = sum(outcome.r2 > GOOD for outcome in outcomes)
    seconds = [outcome.cpu_seconds for outcome in outcomes]
    share = f"{good / len(outcomes):.0%} ({good} of {len(outcomes)})"
    return [f"{noise:.0%}", share, f"{median(seconds):.2f}", f"{mean(seconds):.2f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=ROOT.parent / "shared/data/odebench")
    parser.add_argument("--noise", type=float, nargs="+", default=[0, 0.01, 0.05])
    parser.add_argument("--systems", type=int, nargs="+", help="only those with these ids")
    parser.add_argument("--scientist", default="discoverer")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--list", action="store_true", help="also show each system's law")
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the tables")
    options = parser.parse_args()
    stored = json.loads((options.data / "solutions.json").read_text())
    systems = [s for s in stored["systems"] if not options.systems or s["id"] in options.systems]

    rows = []
    for noise in options.noise:
        outcomes = [attempt(system, np.array(stored["t"]), noise, options) for system in systems]
        if options.list:
            print_table(f"Noise {noise:.0%}", ["system", "R²", "CPU s", "law"], map(row, outcomes))
        rows.append(summary(noise, outcomes))
    print_table("ODEBench", ["noise", f"R² above {GOOD}", "median CPU s", "mean CPU s"], rows)


if __name__ == "__main__":
    main()
