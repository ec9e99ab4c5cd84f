"""Times whole `reference` episodes against the same work in numba and scipy, side by side.

sealab is timed as a whole process. The peer (see episode_peer) is spared its start-up and its
compilation. Both read the same universe files, and each draws its own worlds from them.
SEALAB names the binary. Run it on an idle machine with two cores or more.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

# Idle BLAS threads spin, which would be charged to the peer. This must precede numpy.
os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np
from common import (
    QUALITY,
    UNIVERSES,
    Json,
    Run,
    payloads,
    play,
    print_table,
    quality,
    universe_file,
)
from episode_peer import play as peer
from episode_peer.recorded import read_exam
from episode_peer.universe import Universe, table

KEY = "bench"
TRUTH_TOLERANCE = 0.001  # px
FILMED_WORLDS = 150
# A child's peak memory begins at its parent's, so a parent without numba has to start it.
MEMORY_PROBE = f"""
import resource, sys, common
common.play(sys.argv[1], 3, "reference", key="{KEY}", sensor="classical", camera=2, jobs=1)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def time_peer(universe: Universe, worlds: int) -> tuple[float, list[Json]]:
    with tempfile.TemporaryDirectory() as folder:
        began = time.process_time()
        grades = [peer.play(universe, KEY, seed, Path(folder)) for seed in range(worlds)]
        return time.process_time() - began, grades


def truth_gap(universe: Universe, run: Run) -> float:
    """How far the peer's truth ever is from sealab's, on sealab's tests, in px."""
    gaps = []
    for result, ledger in run.graded():
        exam = read_exam(universe, *payloads(ledger, "questions"), *payloads(ledger, "truth"))
        form = universe.forms[result["form"]]
        constants = table(result["true_constants"], form.constants)
        gaps.append(abs(form.run(constants, exam.trials, exam.times) - exam.truth).max())
    return float(np.max(gaps))


def side_by_side(worlds: int, rounds: int) -> Iterator[list[str]]:
    for name in UNIVERSES:
        universe = Universe(universe_file(name))
        time_peer(universe, 8)
        ours = theirs = float("inf")
        # Taking turns gives both sides the same share of any disturbance.
        for _ in range(rounds):
            run = play(name, worlds, "reference", key=KEY, sensor="noisy_oracle", jobs=1)
            seconds, grades = time_peer(universe, worlds)
            ours, theirs = min(ours, run.cpu_seconds), min(theirs, seconds)
        gap = truth_gap(universe, run)
        ratio = f"{theirs / ours:.2f}"
        yield [name, "sealab", f"{1e3 * ours / worlds:.2f}", *quality(run.results), "", ratio]
        yield [name, "peer", f"{1e3 * theirs / worlds:.2f}", *quality(grades), f"{gap:.1e}", ""]
        if not gap < TRUTH_TOLERANCE:
            raise SystemExit(f"{name}: the truths differ, so the peer needs tighter TOLERANCES")


def scaling(worlds: int, rounds: int) -> Iterator[list[object]]:
    for sensor, count in [("noisy_oracle", worlds), ("classical", FILMED_WORLDS)]:
        for name in UNIVERSES:
            seconds = [
                [
                    play(name, count, "reference", key=KEY, sensor=sensor, jobs=n).wall_seconds
                    for n in (1, 2)
                ]
                for _ in range(rounds)
            ]
            one, two = np.min(seconds, axis=0)
            yield [name, sensor, count, f"{one:.2f}", f"{two:.2f}", f"{one / two:.2f}"]


def memory() -> Iterator[list[str]]:
    unit = 1 if sys.platform == "darwin" else 1024
    environment = os.environ | {"PYTHONPATH": str(Path(__file__).parent)}
    for name in UNIVERSES:
        peak = subprocess.check_output([sys.executable, "-c", MEMORY_PROBE, name], env=environment)
        yield [name, f"{int(peak) * unit / 1e6:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--worlds", type=int, default=500, help="for each universe")
    parser.add_argument("--rounds", type=int, default=3, help="the fastest counts")
    parser.add_argument("--only", choices=["peer", "jobs", "memory"], help="print one table")
    arguments = parser.parse_args()
    worlds, rounds = arguments.worlds, arguments.rounds
    tables: dict[str, tuple[str, list[str], Iterator[Sequence[object]]]] = {
        "peer": (
            f"`reference` on `noisy_oracle`: {worlds} worlds, one thread, best of {rounds}",
            ["universe", "side", "CPU ms", *QUALITY, "truth gap, px", "peer / sealab"],
            side_by_side(worlds, rounds),
        ),
        "jobs": (
            f"Two jobs against one: wall seconds, best of {rounds}",
            ["universe", "sensor", "worlds", "one job", "two jobs", "speed-up"],
            scaling(worlds, rounds),
        ),
        "memory": ("Peak memory of one job: `classical`, level 2", ["universe", "MB"], memory()),
    }
    for name, parts in tables.items():
        if arguments.only in (None, name):
            print_table(*parts)


if __name__ == "__main__":
    main()
