"""Times `study` beside `run`, and `study` and `report` as they grow, and prints Markdown.

With `ray`, it kills a worker of a local Ray cluster instead, and compares the report with that of
one process. That needs `pip install './sdk/python[ray]'`.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from common import SEALAB, print_table

ROUNDS = 5


def write(
    folder: Path, sensors: list[str], scientists: list[str], seeds: int, decompose: bool = False
) -> None:
    keys = {"name": "timed", "universes": ["orbit"], "sensors": sensors, "scientists": scientists}
    keys |= {"seeds": seeds, "decompose": decompose}
    (folder / "timed.toml").write_text(
        "".join(f"{key} = {json.dumps(value)}\n" for key, value in keys.items())
    )


def timed(folder: Path, line: str) -> tuple[float, float]:
    """Seconds, and peak megabytes."""
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    began = time.perf_counter()
    child = subprocess.Popen([SEALAB, *line.split()], cwd=folder, **quiet)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{line} failed")
    return time.perf_counter() - began, usage.ru_maxrss / 1024


def overheads() -> Iterator[list[object]]:
    for sensor, scientist, seeds in [
        ("oracle", "idle", 5000),
        ("noisy_oracle", "reference", 1000),
        ("tracker", "discoverer", 16),
    ]:
        run = (
            f"run orbit --sensor {sensor} --scientist {scientist} --seeds 0..{seeds} --key k --json"
        )
        rounds = []
        for _ in range(ROUNDS):
            with tempfile.TemporaryDirectory() as name:
                write(Path(name), [sensor], [scientist], seeds)
                rounds.append(
                    [timed(Path(name), line)[0] for line in (run, "study timed.toml --key k")]
                )
        plain, study = map(min, zip(*rounds, strict=True))
        yield [
            f"`{scientist}` on `{sensor}`",
            seeds,
            f"{plain:.2f}",
            f"{study:.2f}",
            f"{study / plain - 1:+.1%}",
        ]


def growth() -> Iterator[list[object]]:
    for episodes in (10_000, 100_000):
        with tempfile.TemporaryDirectory() as name:
            write(Path(name), ["oracle", "noisy_oracle"], ["idle"], episodes // 2)
            lines = [
                "study timed.toml --out out",
                "report out --html out.html --csv out.csv",
            ]
            yield [
                episodes,
                *(
                    f"{seconds:.2f} s, {peak:.0f} MB"
                    for seconds, peak in (timed(Path(name), line) for line in lines)
                ),
            ]


def ray_with_a_lost_worker() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write(folder, ["oracle", "noisy_oracle"], ["reference"], 600, decompose=True)
        timed(folder, "study timed.toml --out one --key k")
        line = "-m sealab.ray_runner timed.toml --out many --shards 3 --key k"
        environment = os.environ | {"SEALAB": str(SEALAB), "RAY_USAGE_STATS_ENABLED": "0"}
        runner = subprocess.Popen([sys.executable, *line.split()], cwd=folder, env=environment)
        rows = folder / "many/shards/1-of-3/rows.ndjson"
        while runner.poll() is None and not (rows.exists() and rows.stat().st_size > 20_000):
            time.sleep(0.01)
        shard = int(subprocess.check_output(["pgrep", "-f", f"{name}/many.*--shard 1/3"]))
        worker = int(subprocess.check_output(["ps", "-o", "ppid=", "-p", str(shard)]))
        for process in (worker, shard):
            os.kill(process, signal.SIGKILL)
        done = len(rows.read_text().splitlines())
        assert runner.wait() == 0
        one, many = (
            subprocess.check_output([SEALAB, "report", out, "--json"], cwd=folder)
            for out in ("one", "many")
        )
        assert one == many
        print(
            f"A worker was killed after {done} of {len(rows.read_text().splitlines())} rows. The reports are equal."
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="?", choices=["speed", "ray"], default="speed")
    if parser.parse_args().what == "ray":
        return ray_with_a_lost_worker()
    print_table(
        "Seconds, the best of five",
        ["Episodes of", "Number", "`run`", "`study`", "Added"],
        overheads(),
    )
    print_table("Growth", ["Episodes", "`study`", "`report`"], growth())


if __name__ == "__main__":
    main()
