"""The ellipsoid solver beside SCS, Clarabel and CSDP (`apt install coinor-csdp`), as Markdown.

`speed` is CPU time on one thread. sealab is charged for its whole process, which also draws the
points and checks each certificate. `agreement` compares verdicts with Clarabel's.
"""

import os

os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}

import argparse
import json
import resource
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import ellipsoid_peers as peers
import numpy as np
from common import SEALAB, Json, print_table

# A peer is left out of the dimensions in which one solve takes it many seconds.
PEERS = {
    "SCS, dual": (peers.scs_margin, 64),
    "SCS, primal": (peers.scs_primal_margin, 64),
    "Clarabel": (peers.clarabel_margin, 44),
    "CSDP": (peers.csdp_margin, 44),
}


def children_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def ours(folder: str, line: str) -> Json:
    command = [SEALAB, "problem", "ellipsoid", *line.split(), "--json"]
    return json.loads(subprocess.check_output(command, cwd=folder))


def seconds_of(peer: Callable[[peers.Points], float], points: peers.Points) -> float:
    clock = children_seconds if peer is peers.csdp_margin else time.process_time
    began = clock()
    peer(points)
    return clock() - began


def flops_a_second(kind: type) -> float:
    matrix, best = np.ones((1000, 1000), kind), 0.0
    for _ in range(5):
        began = time.process_time()
        matrix @ matrix
        best = max(best, 2e9 / (time.process_time() - began))
    return best


def speeds() -> Iterator[list[object]]:
    rates = [flops_a_second(kind) for kind in (np.float64, np.float32)]
    for d, trials in [(24, 3000), (44, 600), (64, 200)]:
        n = d * d // 4 + 3
        with tempfile.TemporaryDirectory() as folder:
            began = children_seconds()
            result = ours(folder, f"measure --d {d} --n {n} --trials {trials} --jobs 1 --seed 7")
            own = (children_seconds() - began) / trials
        instances = [peers.near_threshold(d, seed) for seed in range(5 if d < 44 else 3)]
        times = [
            median(seconds_of(peer, points) for points in instances) if d <= most else None
            for peer, most in PEERS.values()
        ]
        flops = (
            n**3 / 3 + n * n * d + result["iterations"] * (4 * n * d * d + 2 * n * n + 11 * d**3)
        )
        shares = " / ".join(f"{flops / rate / own:.0%}" for rate in rates)
        cells = ["" if seconds is None else f"{1e3 * seconds:.0f}" for seconds in times]
        yield [d, f"{1e3 * own:.2f}", *cells, f"{min(filter(None, times)) / own:.0f}", shares]


def agreement() -> Iterator[list[object]]:
    for d in (8, 12, 16, 20, 24):
        verdicts = []
        with tempfile.TemporaryDirectory() as folder:
            for seed in range(1000, 1100):
                points = peers.near_threshold(d, seed)
                np.savetxt(Path(folder) / "points.csv", points, delimiter=",")
                verdicts.append(
                    (
                        ours(folder, "solve points.csv")["feasible"],
                        {1: True, -1: False}.get(
                            np.sign(peers.clarabel_margin(points)), "unsolved"
                        ),
                    )
                )
        yield [
            d,
            len(verdicts),
            sum(own is True for own, _ in verdicts),
            sum(own == other for own, other in verdicts),
        ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["speed", "agreement"])
    if parser.parse_args().what == "agreement":
        return print_table("Verdicts", ["d", "Instances", "Feasible", "As Clarabel"], agreement())
    header = ["d", "sealab", *PEERS, "Ratio", "Share of the flop bound, double / single"]
    print_table("CPU milliseconds an instance, at n = d²/4 + 3", header, speeds())


if __name__ == "__main__":
    main()
