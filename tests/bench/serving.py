"""Sets `sealab serve` beside the same environment on OpenEnv's own server, as Markdown.

Each of 256 WebSocket clients plays episodes on `noisy_oracle`: a reset, six experiments of 5 s, the
questions and a forecast. Only the server's CPU time counts, after a warm-up. SEALAB names the binary.
"""

import argparse
import asyncio
import json
import os
import random
import socket
import subprocess
import sys
import tempfile
import time
import tomllib
from collections.abc import Iterator
from pathlib import Path

from common import SEALAB, UNIVERSES, Json, print_table, universe_file
from websockets.asyncio.client import connect

CLIENTS, EXPERIMENTS = 256, 6
STEPS = EXPERIMENTS + 3


def cpu_seconds(pid: int) -> float:
    user, system = Path(f"/proc/{pid}/stat").read_text().rsplit(")", 1)[1].split()[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def resident_kb(pid: int) -> int:
    return int(Path(f"/proc/{pid}/status").read_text().split("VmRSS:")[1].split()[0])


async def play(port: int, file: Json, seeds: range, all_open: asyncio.Barrier) -> None:
    async with connect(f"ws://127.0.0.1:{port}/ws", open_timeout=120, ping_interval=None) as link:

        async def send(kind: str, data: Json) -> Json:
            await link.send(json.dumps({"type": kind, "data": data}))
            answer: Json = json.loads(await link.recv())["data"]
            if "observation" not in answer or answer["observation"].get("error"):
                raise SystemExit(answer)
            return answer

        async def use(tool: str, **arguments: object) -> Json:
            return await send(
                "step", {"type": "call_tool", "tool_name": tool, "arguments": arguments}
            )

        for seed in seeds:
            await send("reset", {"seed": seed})
            draw, ranges = random.Random(seed).uniform, file["controls"].items()
            for _ in range(EXPERIMENTS):
                controls = {name: draw(ends["min"], ends["max"]) for name, ends in ranges}
                await use("run_experiment", controls=controls, seconds=5)
            questions = (await use("get_questions"))["observation"]["result"]["questions"]
            if seed == seeds[0]:
                # Memory is read between these two.
                await all_open.wait()
                await all_open.wait()
            answer = {name: {"point": [300.0] * 6} for name in file["observe"]}
            if not (await use("seal", forecast=[answer] * len(questions)))["done"]:
                raise SystemExit("a seal did not end its episode")


async def crowd(pid: int, port: int, file: Json, clients: int, each: int) -> int:
    """The server's memory while every client has an episode open, in kB."""
    all_open = asyncio.Barrier(clients + 1)
    async with asyncio.TaskGroup() as group:
        for first in range(0, clients * each, each):
            group.create_task(play(port, file, range(first, first + each), all_open))
        await all_open.wait()
        memory = resident_kb(pid)
        await all_open.wait()
    return memory


def measure(side: str, universe: str, each: int) -> tuple[float, float]:
    """Steps for each CPU second, and kB for each open episode."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    path = universe_file(universe)
    file = tomllib.loads(path.read_text())
    with tempfile.TemporaryDirectory() as out:
        ours = [SEALAB, "serve", universe, "--sensor=noisy_oracle", "--key=bench", "--no-python"]
        command = {
            "sealab": [*ours, f"--port={port}", f"--out={out}"],
            "peer": [sys.executable, "-m", "episode_peer.environment", path, str(port), out],
        }[side]
        quiet = {
            "stdout": subprocess.DEVNULL,
            "stderr": subprocess.DEVNULL if side == "sealab" else None,
        }
        with subprocess.Popen(command, cwd=Path(__file__).parent, **quiet) as server:
            try:
                while server.poll() is None and not is_listening(port):
                    time.sleep(0.1)
                idle = asyncio.run(crowd(server.pid, port, file, 1, 20))
                began = cpu_seconds(server.pid)
                busy = asyncio.run(crowd(server.pid, port, file, CLIENTS, each))
                seconds = cpu_seconds(server.pid) - began
            finally:
                server.terminate()
        whole = sum('"kind":"reveal"' in ledger.read_text() for ledger in Path(out).iterdir())
    if whole != CLIENTS * each + 20:
        raise SystemExit(f"{side} finished only {whole} ledgers")
    return CLIENTS * each * STEPS / seconds, (busy - idle) / CLIENTS


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--episodes", type=int, default=8, help="for each client")
    parser.add_argument("--universes", nargs="+", choices=UNIVERSES, default=UNIVERSES)
    arguments = parser.parse_args()

    def rows() -> Iterator[list[str]]:
        for name in arguments.universes:
            ours, peers = (measure(side, name, arguments.episodes) for side in ("sealab", "peer"))
            rates = [f"{ours[0]:.0f}", f"{peers[0]:.0f}", f"{ours[0] / peers[0]:.1f}"]
            yield [name, *rates, f"{ours[1]:.0f}", f"{peers[1]:.0f}"]

    header = ["universe", "sealab, steps / CPU s", "peer", "ratio", "sealab, kB / episode", "peer"]
    print_table(f"{CLIENTS} episodes at once", header, rows())


if __name__ == "__main__":
    main()
