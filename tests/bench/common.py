"""Plays episodes with the sealab binary, and tabulates their grades."""

import json
import os
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any

Json = dict[str, Any]

ROOT = Path(__file__).resolve().parents[2]
SEALAB = Path(os.environ.get("SEALAB", ROOT / "target/release/sealab")).resolve()
UNIVERSES = ["orbit", "projectile", "tethered_block"]
QUALITY = ["pass", "strict", "median error", "mean coverage"]


@dataclass(frozen=True)
class Run:
    results: list[Json]
    ledgers: list[str]
    cpu_seconds: float
    wall_seconds: float

    def graded(self) -> list[tuple[Json, str]]:
        """Results with their ledgers, less forfeits, which may end before the tests are shown."""
        episodes = zip(self.results, self.ledgers, strict=True)
        return [(result, ledger) for result, ledger in episodes if result["outcome"] == "graded"]


def play(universe: str, worlds: int, scientist: str, **options: object) -> Run:
    """Plays the first `worlds` seeds in a folder of their own. `options` are those of `run`."""
    with tempfile.TemporaryDirectory() as folder:
        options |= {"scientist": scientist, "out": folder}
        flags = [f"--{name}={value}" for name, value in options.items()]
        command = [str(SEALAB), "run", universe, f"--seeds=0..{worlds}", "--json", *flags]
        # Files, because a reader of pipes would compete with the workers for a core.
        with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as messages:
            began = time.perf_counter()
            environment = os.environ | {"SEALAB_HOME": folder}
            child = subprocess.Popen(command, stdout=output, stderr=messages, env=environment)
            _, status, usage = os.wait4(child.pid, 0)
            wall_seconds = time.perf_counter() - began
            child.returncode = os.waitstatus_to_exitcode(status)
            output.seek(0)
            messages.seek(0)
            if child.returncode:
                raise SystemExit(f"{' '.join(command)} failed:\n{messages.read().decode()}")
            results = [json.loads(line) for line in output]
        ledgers = [Path(result["ledger"]).read_text() for result in results]
    return Run(results, ledgers, usage.ru_utime + usage.ru_stime, wall_seconds)


def universe_file(universe: str) -> Path:
    """The file of a built-in universe. Anything else is taken as a path already."""
    built_in = ROOT / "plugins/universes" / universe / "universe.toml"
    return built_in if universe in UNIVERSES else Path(universe)


def payloads(ledger: str, kind: str) -> list[Any]:
    entries = map(json.loads, ledger.splitlines())
    return [entry["payload"] for entry in entries if entry["kind"] == kind]


def quality(grades: Sequence[Json]) -> list[str]:
    """The cells under `QUALITY`. A forfeit counts, with the grade that it was given."""
    return [
        f"{mean(grade['pass'] for grade in grades):.1%}",
        f"{mean(grade['strict'] for grade in grades):.1%}",
        f"{median(grade['error'] for grade in grades):.2g}",
        f"{mean(grade['coverage'] for grade in grades):.3f}",
    ]


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Prints Markdown, each row as soon as it is known."""
    print(f"### {title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
    print()
