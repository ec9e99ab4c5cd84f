"""Scores the critic on rendered clips, half of them flawed, and prints Markdown."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

import flawed_clips
from common import SEALAB, print_table


def score(seeds: range, level: int) -> list[object]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch) / "clips"
        flawed_clips.write(SEALAB, folder, seeds, level)
        line, began = (
            "problem critic --manifest manifest.toml --labels labels.toml --json",
            time.perf_counter(),
        )
        result = json.loads(subprocess.check_output([SEALAB, *line.split()], cwd=folder))
    missed = [
        f"{label} {supported + unknown}"
        for label, supported, _, unknown in result["tables"][-1]["rows"]
        if label != "clean" and supported + unknown
    ]
    shares = (f"{result[key]:.1%}" for key in ("recall", "false_accusations", "unknown"))
    return [
        level,
        len(result["clips"]),
        *shares,
        ", ".join(missed),
        f"{(time.perf_counter() - began) / len(seeds):.2f}",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--first", type=int, default=14_000, help="the first seed")
    parser.add_argument("--clips", type=int, default=200)
    parser.add_argument("--levels", type=int, nargs="+", default=[0, 1, 2, 3])
    arguments = parser.parse_args()
    seeds = range(arguments.first, arguments.first + arguments.clips)
    header = [
        "Level",
        "Clips",
        "Recall",
        "False accusations",
        "Unknown",
        "Flaws missed",
        "Seconds a clip",
    ]
    print_table("The critic", header, (score(seeds, level) for level in arguments.levels))
