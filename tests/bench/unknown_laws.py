"""Prints how well a scientist does where it is not told the form, beside `reference`, as Markdown.

SEALAB names the binary.
"""

import argparse
from collections.abc import Iterator
from pathlib import Path
from statistics import median

from common import QUALITY, UNIVERSES, Json, play, print_table, quality

GENERATED = [f"generated:difficulty={level}" for level in (1, 2, 3)]
HELD_OUT = sorted((Path(__file__).parent / "universes/held_out").glob("*.toml"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("key", help="the shared key that draws the worlds")
    parser.add_argument("--scientist", default="discoverer")
    parser.add_argument("--worlds", type=int, default=100, help="and a tenth for each file")
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()

    def rows(universes: list[str], sensor: str, worlds: int) -> Iterator[list[object]]:
        pooled: list[Json] = []
        for universe in universes:
            how = {"key": arguments.key, "sensor": sensor, "jobs": arguments.jobs}
            run = play(universe, worlds, arguments.scientist, **how)
            told = play(universe, worlds, "reference", **how).results
            pooled += run.results
            floor = f"{median(result['error'] for result in told):.2g}"
            seconds = f"{run.cpu_seconds / worlds:.2f}"
            yield [Path(universe).stem, worlds, *quality(run.results), floor, seconds]
        yield ["all", len(pooled), *quality(pooled), "", ""]

    header = ["universe", "worlds", *QUALITY, "`reference`'s median error", "CPU s"]
    for title, universes, sensor, worlds in [
        ("PhysTax's universes", UNIVERSES, "noisy_oracle", arguments.worlds),
        ("PhysTax's universes", UNIVERSES, "oracle", arguments.worlds),
        ("Composed laws", GENERATED, "noisy_oracle", arguments.worlds),
        ("Held-out files", list(map(str, HELD_OUT)), "noisy_oracle", arguments.worlds // 10),
    ]:
        print_table(f"{title} on `{sensor}`", header, rows(universes, sensor, worlds))


if __name__ == "__main__":
    main()
