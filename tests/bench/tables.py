"""Times `sealab fit` from a thousand to a million rows, beside pandas and scipy on the same files.

Both sides read the file, start from the same guesses, and give constants with standard errors.
Times are of whole processes. The peer's is also given without starting Python and importing.
"""

import argparse
import json
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from common import SEALAB, Json, print_table
from numpy.typing import NDArray
from scipy.integrate import odeint
from scipy.optimize import curve_fit

Array = NDArray[np.float64]

SECONDS = 20.0
NOISE = 0.02


def decay(t: Array, a: float, k: float, c: float) -> Array:
    return a * np.exp(-k * t) + c


def pendulum(t: Array, k: float, c: float, x: float, speed: float) -> Array:
    def rates(state: Array, _: float) -> tuple[float, float]:
        return state[1], -k * np.sin(state[0]) - c * state[1]

    return np.asarray(odeint(rates, [x, speed], t, rtol=1e-9, atol=1e-9)[:, 0])


@dataclass(frozen=True)
class Case:
    law: str
    model: Callable[..., Array]
    truth: list[float]
    guesses: dict[str, float]


CASES = {
    "formula": Case("x = a * exp(-k * t) + c", decay, [3, 0.3, 1], {"a": 2, "k": 0.5, "c": 0.5}),
    "dynamics": Case(
        "x'' = -k * sin(x) - c * x'",
        pendulum,
        [4, 0.1, 1, 0.2],
        {"k": 4.1, "c": 0.12, "x": 0.95, "x'": 0.1},
    ),
}


@dataclass(frozen=True)
class Timing:
    result: Json
    seconds: float
    megabytes: float


def peer(case: Case, path: str) -> Json:
    began = time.process_time()
    table = pd.read_csv(path)
    t, x = table["t"].to_numpy(), table["x"].to_numpy()
    values, covariance = curve_fit(case.model, t, x, list(case.guesses.values()))
    found = zip(case.guesses, values, np.sqrt(np.diag(covariance)), strict=True)
    constants = {name: {"value": value, "stderr": stderr} for name, value, stderr in found}
    return {"constants": constants, "seconds": time.process_time() - began}


def best_of(repeats: int, command: list[str]) -> Timing:
    def once() -> Timing:
        # A child of this process would begin with its peak memory, so GNU time comes between.
        timed = ["time", "--format=%M", *command]
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        done = subprocess.run(timed, check=False, capture_output=True, text=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        if done.returncode:
            raise SystemExit(f"{' '.join(command)} failed:\n{done.stderr}")
        result = json.loads(done.stdout)
        seconds = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        return Timing(result, seconds, int(done.stderr.split()[-1]) / 1024)

    return min((once() for _ in range(repeats)), key=lambda timing: timing.seconds)


def compare(name: str, sizes: list[int], repeats: int, path: Path) -> Iterator[list[str]]:
    case = CASES[name]
    guesses = ",".join(f"{name}={value}" for name, value in case.guesses.items())
    for rows in sizes:
        t = np.linspace(0, SECONDS, rows)
        x = case.model(t, *case.truth) + np.random.default_rng(rows).normal(0, NOISE, rows)
        np.savetxt(path, np.column_stack([t, x]), "%.9g", ",", header="t,x", comments="")
        options = ["--law", case.law, "--guess", guesses, "--json"]
        ours = best_of(repeats, [str(SEALAB), "fit", str(path), *options])
        theirs = best_of(repeats, [sys.executable, __file__, "--peer", name, str(path)])
        apart = max(
            abs(found["value"] - theirs.result["constants"][name]["value"]) / found["stderr"]
            for name, found in ours.result["constants"].items()
        )
        yield [
            f"{rows:,}",
            f"{ours.seconds:.3f}",
            f"{theirs.seconds:.3f}",
            f"{theirs.result['seconds']:.3f}",
            f"{ours.megabytes:.0f}",
            f"{theirs.megabytes:.0f}",
            f"{apart:.1g}",
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10**3, 10**4, 10**5, 10**6])
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--peer", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer:
        print(json.dumps(peer(CASES[arguments.peer[0]], arguments.peer[1])))
        return
    header = ["rows", "CPU s", "peer", "peer, imported", "peak MB", "peer", "standard errors apart"]
    with tempfile.TemporaryDirectory() as folder:
        for name, case in CASES.items():
            rows = compare(name, arguments.rows, arguments.repeats, Path(folder) / "table.csv")
            print_table(f"`{case.law}`", header, rows)


if __name__ == "__main__":
    main()
