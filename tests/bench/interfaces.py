"""Times each feature through each interface, on an input and one ten times its size."""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from common import ROOT, SEALAB, print_table
from mcp import Client, StdioServerParameters

sys.path.append(str(ROOT / "sdk/python/src"))
from sealab import client

Timer = Callable[[int], float]
QUICK = "--sensor noisy_oracle --jobs 1 --key interfaces"
SERVED = "projectile --sensor noisy_oracle"
STEPS = [
    *[("run_experiment", {"controls": {"speed": 200, "angle": 60}, "seconds": 3})] * 3,
    ("get_questions", {}),
    ("seal", {"law": "x'' = 0; y'' = -g", "constants": {"g": 300}}),
]
PLAN = """
objects.ball = { colour = "red" }
claims = [{ says = "It never jumps.", check = "continuous", of = "ball" }]
"""


def sealab(line: str) -> float:
    began = time.perf_counter()
    done = subprocess.run([SEALAB, *line.split()], capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"sealab {line}\n{done.stderr}")
    return time.perf_counter() - began


def command(line: str) -> Timer:
    return lambda size: sealab(line.replace("N", str(size)))


def episodes(words: str) -> Timer:
    return command(f"run {words} {QUICK} --seeds 0..N")


def stored(line: str, scientist: str = "reference") -> Timer:
    def timer(size: int) -> float:
        folder = f"{scientist}-{size}"
        if not Path(folder).exists():
            sealab(
                f"run projectile {QUICK} --scientist {scientist} --seeds 0..{size} --out {folder}"
            )
        return sealab(f"{line} {folder}")

    return timer


def on_table(line: str) -> Timer:
    def timer(rows: int) -> float:
        t = np.arange(rows) / 30
        x = np.exp(-t / t[-1]) * np.cos(2.7 * t) + np.random.default_rng(77).normal(0, 0.004, rows)
        np.savetxt("swing.csv", np.c_[t, x], "%.6f", ",", header="t,x", comments="")
        return sealab(line)

    return timer


def on_video(line: str) -> Timer:
    def timer(frames: int) -> float:
        name = f"clip-{frames}.mp4"
        if not Path(name).exists():
            sealab(
                f"simulate orbit --set r0=120,speed=125,vc=125 --seconds {frames / 30} --video {name}"
            )
        return sealab(line.replace("CLIP", name))

    return timer


@contextmanager
def server(line: str) -> Iterator[str]:
    words = [SEALAB, *line.split(), "--port=0"]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE}
    with subprocess.Popen(words, text=True, **pipes) as child:
        try:
            yield child.stderr.readline().split()[-1]
        finally:
            child.terminate()
            child.communicate()


def by_mcp(where: str | StdioServerParameters, count: int) -> float:
    async def play() -> float:
        async with Client(where) as agent:
            began = time.perf_counter()
            for _ in range(count):
                brief = (await agent.call_tool("get_brief")).structured_content
                handle = {key: brief[key] for key in ("episode",) if key in brief}
                for tool, arguments in STEPS:
                    result = await agent.call_tool(tool, arguments | handle)
                assert result.structured_content["outcome"] == "graded"
            return time.perf_counter() - began

    return asyncio.run(play())


def mcp_on_stdio(count: int) -> float:
    words = ["mcp", *SERVED.split()]
    return by_mcp(
        StdioServerParameters(command=str(SEALAB), args=words, env=dict(os.environ)), count
    )


def mcp_over_http(count: int) -> float:
    with server(f"mcp {SERVED} --http") as url:
        return by_mcp(url, count)


def trainer(count: int) -> float:
    with server(f"serve {SERVED}") as url:
        lab, began = client.Client(url), time.perf_counter()
        for seed in range(count):
            lab.reset(seed)
            assert [lab.step(*step) for step in STEPS][-1].done
        return time.perf_counter() - began


CASES: list[tuple[str, str, int, Timer]] = [
    ("`run`, `reference`", "episodes", 100, episodes("projectile --scientist reference")),
    ("`run`, `discoverer`", "episodes", 4, episodes("projectile")),
    ("`run` through `tracker`", "episodes", 2, command("run projectile --jobs 1 --key interfaces --scientist reference --seeds 0..N")),
    ("`run`, a Python universe", "episodes", 10, episodes("./universe --scientist reference")),
    ("`run`, a Python sensor", "episodes", 50, command("run projectile --jobs 1 --scientist reference --sensor ./sensor --seeds 0..N")),
    ("`run`, a Python scientist", "episodes", 5, episodes("projectile --scientist ./scientist")),
    ("`mcp` on stdio", "episodes", 20, mcp_on_stdio),
    ("`mcp --http`", "episodes", 20, mcp_over_http),
    ("`serve`, by the Python client", "episodes", 50, trainer),
    ("`verify`", "ledgers", 100, stored("verify")),
    ("`simulate`", "seconds", 300, command("simulate tethered_block --seconds N")),
    ("`fit`", "rows", 900, on_table("fit swing.csv --law x''=-k*x-c*x'")),
    ("`discover`", "rows", 900, on_table("discover swing.csv")),
    ("`measure`, a table", "rows", 900, on_table("measure swing.csv")),
    ("`track`", "frames", 90, on_video("track CLIP --tap 440,240")),
    ("`measure`, a video", "frames", 90, on_video("measure CLIP --tap 440,240")),
    ("`instrument`", "worlds", 1, command("instrument orbit --sensor tracker --camera 1 --seeds 0..N")),
    ("`problem critic`", "frames", 90, on_video("problem critic CLIP --plan plan.toml")),
    ("`problem ellipsoid`, d = 24", "trials", 300, command("problem ellipsoid measure --d 24 --trials N --out N")),
    ("`problem predictive_credit`", "episodes", 10, stored("problem predictive_credit", "discoverer")),
    ("`problem literacy`", "trials", 1, command("problem literacy impetus --trials N")),
]  # fmt: skip


def rows(wanted: str) -> Iterator[list[object]]:
    for name, unit, size, timer in (case for case in CASES if wanted in case[0]):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            Path("plan.toml").write_text(PLAN)
            for kind in ("universe", "sensor", "scientist"):
                sealab(f"plugin new {kind} {kind} --lang python")
            # Of another size, so that nothing resumes from it.
            timer(size + 1)
            small, large = timer(size), timer(10 * size)
            os.chdir(ROOT)
        yield [name, f"{size} {unit}", f"{small:.2f}", f"{large:.2f}"]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["SEALAB_HOME"] = home
        header = ["Feature", "Input", "Seconds", "For ten times that"]
        print_table("Every interface", header, rows("".join(sys.argv[1:])))
