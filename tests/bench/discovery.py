"""Sets a scientist that must find the law beside PySINDy and pyoperon, on the very same readings.

sealab is timed as a whole process, with its simulation, ledgers and intervals. The peers (see
discovery_peers) are spared all that, and are tuned for each universe by `--tune`, which plays
other worlds. SEALAB names the binary.
"""

import argparse
import json
import os
import time
import warnings
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, mean, median
from types import ModuleType

# Idle threads spin, which would be charged to the peers. This must precede numpy.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

from common import UNIVERSES, Json, Run, play, print_table
from discovery_peers import operon, sindy
from discovery_peers.forecast import forecast
from discovery_peers.recorded import Episode, read

PEERS = {"PySINDy": sindy, "pyoperon": operon}
CASES = [*UNIVERSES, *(f"generated:difficulty={level}" for level in (1, 2, 3))]
TUNED = Path(__file__).parent / "discovery_peers/tuned.json"
TUNING_KEY = "tune"
PASS_BELOW = 0.05


def record(universe: str, scientist: str, worlds: int, key: str) -> tuple[Run, list[Episode]]:
    run = play(universe, worlds, scientist=scientist, key=key, sensor="noisy_oracle", jobs=1)
    episodes = []
    for result, ledger in run.graded():
        episodes.append(episode := read(ledger))
        if (
            episode.sealed is not None
            and abs(episode.error(episode.sealed) - result["error"]) > 1e-9
        ):
            raise SystemExit(f"{universe}, seed {result['seed']}: this grade is not sealab's")
    return run, episodes


def attempt(peer: ModuleType, settings: Json, episodes: list[Episode]) -> tuple[list[float], float]:
    """A peer's errors, and its CPU seconds for each episode."""
    errors, seconds = [], 0.0
    for episode in episodes:
        began = time.process_time()
        laws = peer.propose(episode, settings)
        seconds += time.process_time() - began
        errors.append(episode.error(forecast(laws, episode)))
    return errors, seconds / len(episodes)


def tune(peer: ModuleType, episodes: list[Episode]) -> tuple[Json, list[float], float]:
    """Tries every other choice of each setting in turn, and keeps what lowers the error."""
    best = {name: choices[0] for name, choices in peer.CHOICES.items()}
    errors, seconds = attempt(peer, best, episodes)
    for name, choices in peer.CHOICES.items():
        for choice in choices[1:]:
            outcome = attempt(peer, best | {name: choice}, episodes)
            if geometric_mean(outcome[0]) < geometric_mean(errors):
                best[name], (errors, seconds) = choice, outcome
    return best, errors, seconds


def figures(errors: list[float], seconds: float) -> list[str]:
    passes = mean(error < PASS_BELOW for error in errors)
    return [str(len(errors)), f"{median(errors):.2g}", f"{passes:.0%}", f"{seconds:.2f}"]


def tuning(arguments: argparse.Namespace) -> Iterator[list[str]]:
    for universe in arguments.universes:
        _, episodes = record(universe, arguments.scientist, arguments.worlds, TUNING_KEY)
        for name in arguments.peers:
            best, errors, seconds = tune(PEERS[name], episodes)
            tuned = json.loads(TUNED.read_text())
            tuned.setdefault(name, {})[universe] = best
            TUNED.write_text(json.dumps(tuned, indent=1, sort_keys=True) + "\n")
            yield [universe, name, *figures(errors, seconds), ""]


def side_by_side(arguments: argparse.Namespace) -> Iterator[list[str]]:
    tuned = json.loads(TUNED.read_text())
    for universe in arguments.universes:
        run, episodes = record(universe, arguments.scientist, arguments.worlds, arguments.key)
        # A forfeit counts against the scientist. The peers skip it, as it may have no tests.
        ours = [result["error"] for result in run.results]
        yield [universe, arguments.scientist, *figures(ours, run.cpu_seconds / len(ours)), ""]
        for name in arguments.peers:
            errors, seconds = attempt(PEERS[name], tuned[name][universe], episodes)
            ratio = f"{median(errors) / median(ours):.1f}"
            yield [universe, name, *figures(errors, seconds), ratio]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scientist", default="discoverer")
    parser.add_argument("--worlds", type=int, default=30, help="for each universe")
    parser.add_argument("--key", default="bench", help="of the measured worlds")
    parser.add_argument("--universes", nargs="+", choices=CASES, default=CASES)
    parser.add_argument("--peers", nargs="+", choices=list(PEERS), default=list(PEERS))
    parser.add_argument("--tune", action="store_true", help=f"rewrite {TUNED.name}")
    arguments = parser.parse_args()
    # A path of sparsities has empty and singular fits at its ends, which simply lose.
    warnings.filterwarnings("ignore", module="pysindy|sklearn")
    key, rows = (TUNING_KEY, tuning) if arguments.tune else (arguments.key, side_by_side)
    print_table(
        f"Unknown laws on `noisy_oracle`: key `{key}`, one thread",
        ["universe", "side", "worlds", "median error", "pass", "CPU s", "error / sealab's"],
        rows(arguments),
    )


if __name__ == "__main__":
    main()
