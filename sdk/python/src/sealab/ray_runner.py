"""Runs a study's shards on a Ray cluster: `python -m sealab.ray_runner FILE --out DIR --shards N`.

Every node needs `sealab`, and must see FILE and DIR at the same paths. A shard whose worker is lost
starts again elsewhere, and resumes from DIR.
"""

import argparse
import json
import os
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import ray  # type: ignore[import-not-found]

from .errors import Failed

RETRIES = 10


def run_study(
    file: str, out: str | Path, shards: int, cpus: int = 1, options: Sequence[str] = ()
) -> dict[str, Any]:
    """Locks the study, plays it, and gives its report. `options` go to each `sealab study`."""
    place = str(Path(file).resolve()) if Path(file).exists() else file
    program, folder = os.environ.get("SEALAB", "sealab"), str(Path(out).resolve())
    study = [program, "study", place, "--out", folder, *options]
    print(f"the protocol is locked as {_output([*study, '--lock']).strip()}", flush=True)

    # It is made here so that it travels whole, and no node needs this package.
    def play(shard: int) -> str:
        command = [*study, "--shard", f"{shard}/{shards}", "--jobs", str(cpus)]
        ended = subprocess.run(command, capture_output=True, text=True, check=False)
        if ended.returncode < 0:
            raise ChildProcessError(f"shard {shard} was killed")
        return f"shard {shard}: {ended.stderr}" if ended.returncode else ""

    task = ray.remote(num_cpus=cpus, max_retries=RETRIES, retry_exceptions=[ChildProcessError])(
        play
    )
    if complaints := "".join(ray.get([task.remote(shard) for shard in range(shards)])):
        raise Failed(complaints.strip(), "run this again to resume")
    report: dict[str, Any] = json.loads(_output([*study, "--json"]))
    return report


def _output(command: list[str]) -> str:
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    if ended.returncode:
        raise Failed(ended.stderr.strip())
    return ended.stdout


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to sealab.")
    parser.add_argument("file")
    parser.add_argument("--out", required=True)
    parser.add_argument("--shards", type=int, required=True)
    parser.add_argument("--cpus", type=int, default=1, help="for each shard")
    own, options = parser.parse_known_args()
    try:
        report = run_study(own.file, own.out, own.shards, own.cpus, options)
    except Failed as error:
        raise SystemExit(str(error)) from None
    print(", ".join(f"{report[key]} {key}" for key in ("planned", "graded", "forfeit", "fault")))


if __name__ == "__main__":
    main()
