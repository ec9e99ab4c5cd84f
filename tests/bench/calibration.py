"""Prints how honest a scientist's 80% intervals are for each sensor and level, as Markdown.

The rival keeps the scientist's points, and gives every interval the one width that would have
scored best in hindsight: in pixels, for each universe. Its numbers leave forfeits out, and so
do the scientist's scores. Coverage counts them. SEALAB names the binary.
"""

import argparse
from collections.abc import Iterator
from dataclasses import dataclass
from statistics import mean, stdev

import numpy as np
from common import UNIVERSES, Run, payloads, play, print_table
from numpy.typing import NDArray

LEVELS = [0, 1, 2, 3]
SENSORS = {"noisy_oracle": [0], "sam_synthetic": LEVELS, "classical": LEVELS, "tracker": LEVELS}
TESTS, MISS_PENALTY, SCORE_CAP = 4, 10, 10


@dataclass(frozen=True)
class Misses:
    """A row for each test of one universe, which has one moving body."""

    sizes: NDArray[np.float64]
    extents: NDArray[np.float64]

    @classmethod
    def of(cls, run: Run) -> "Misses":
        sizes, extents = [], []
        for _, ledger in run.graded():
            forecast, truth = payloads(ledger, "seal")[0]["forecast"], payloads(ledger, "truth")[0]
            for answer, test in zip(forecast[:TESTS], truth[:TESTS], strict=True):
                misses = [np.subtract(answer[name]["point"], test[name]["probes"]) for name in test]
                sizes.append(abs(np.concatenate(misses)))
                extents.append(np.linalg.norm([column["span"] for column in test.values()]))
        return cls(np.array(sizes), np.array(extents))

    def score(self, reach: float) -> float:
        scores = 2 * reach + MISS_PENALTY * (self.sizes - reach).clip(0)
        return float(np.fmin(scores.mean(axis=1) / self.extents, SCORE_CAP).mean())

    def best_constant_score(self) -> float:
        return min(map(self.score, np.quantile(self.sizes, np.linspace(0, 1, 401))))


def summary(runs: list[Run]) -> list[object]:
    coverages = [[result["coverage"] for result in run.results] for run in runs]
    pooled = [coverage for universe in coverages for coverage in universe]
    scores = [mean(result["interval_score"] for result, _ in run.graded()) for run in runs]
    return [
        len(pooled),
        f"{mean(result['pass'] for run in runs for result in run.results):.1%}",
        " / ".join(f"{mean(universe):.2f}" for universe in coverages),
        f"{mean(pooled):.3f} ± {stdev(pooled) / len(pooled) ** 0.5:.3f}",
        f"{mean(scores):.3g}",
        f"{mean(Misses.of(run).best_constant_score() for run in runs):.3g}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scientist")
    parser.add_argument("key", help="the shared key that draws the worlds")
    parser.add_argument("--sensors", nargs="+", default=list(SENSORS), choices=SENSORS)
    parser.add_argument("--worlds", type=int, default=200, help="for each universe")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    options = {"scientist": arguments.scientist, "key": arguments.key, "jobs": arguments.jobs}

    def rows() -> Iterator[list[object]]:
        for sensor in arguments.sensors:
            for level in SENSORS[sensor]:
                how = options | {"sensor": sensor, "camera": level}
                runs = [play(universe, arguments.worlds, **how) for universe in UNIVERSES]
                yield [f"`{sensor}`", level, *summary(runs)]

    coverage = [f"coverage: {' / '.join(UNIVERSES)}", "pooled coverage"]
    scores = ["interval score", "best constant width"]
    header = ["sensor", "level", "worlds", "pass", *coverage, *scores]
    print_table(f"The intervals of `{arguments.scientist}`", header, rows())


if __name__ == "__main__":
    main()
