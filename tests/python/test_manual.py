"""Runs the commands of the manual, a page at a time, in a folder with the files that they name.

Those that are long, or that need a release build, run only with `LONG=1`. The paid ones then go to
the mock.
"""

import os
import re
import shutil
import signal
import subprocess

import flawed_clips
import numpy as np
import pytest
import scripted
import studies
from conftest import ROOT, SEALAB

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
IS_LONG = os.environ.get("LONG") == "1"
LONG = r"^\(?(cd .*)?cargo|^\S*python |--seeds|--trials|llm:(?!.*dry-run)|spark$|sam|plugins/|open_problems/|--lang rust|\./sled"
LONG += r"|instrument|study (perception|mine.toml --out)|runs/mine|/shared|ellipsoid( grade|$| cal| seal)|literacy$|predictive_credit"
# They need another program, a server on the internet, or are this very test.
ELSEWHERE = r"^export|^llama-server|local/my-model|example\.org|^tests/run|--prompt \"|sensor \"?sam(?!_local)|ray_runner"
SERVERS = r"sealab (serve|mcp)|-- serve"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)


def commands(page):
    lines = (
        re.sub(r"\s+#.*", "", line).strip()
        for block in blocks(page, "sh")
        for line in block.splitlines()
    )
    return [
        line
        for line in lines
        if line and not re.search(ELSEWHERE, line) and (IS_LONG or not re.search(LONG, line))
    ]


def furnish(shell, name, shared):
    """Makes a file that a command takes for granted."""
    path, docs, times = shell.folder / name, ROOT / "docs", np.arange(0, 12, 0.05)
    swing = 0.3 * np.exp(-0.05 * times) * np.cos(3.9 * times)

    def table(header, *columns):
        np.savetxt(path, np.column_stack(columns), delimiter=",", header=header, comments="")

    match name:
        case "toss.mp4" | "throw.mp4":
            shutil.copy(shared("data/footage/ball_toss.mp4"), path)
        case "clip.mp4":
            shell.run("simulate projectile --seconds 1 --video clip.mp4")
        case "swing.csv" | "first.csv" | "second.csv":
            table("t,x", times, swing * len(name) / 9)
        case "swing.txt":
            table("", times, swing, swing)
        case "marks.csv":
            table("frame,x,y", *(np.arange(30) ** power for power in (1, 1.001, 2)))
        case "decay.csv":
            table("x,y", times, 3 * np.exp(-0.4 * times))
        case "points.csv":
            table("", *np.random.default_rng(0).normal(size=(4, 7)))
        case "plan.toml":
            path.write_text(blocks(docs / "critic.md", "toml")[0])
        case "slide.toml":
            path.write_text(blocks(docs / "universes.md", "toml")[0])
        case "mine.toml":
            shell.run("plugin new scientist my_agent")
            study = (
                blocks(docs / "studies.md", "toml")[0]
                .replace("seeds = 20", "seeds = 2")
                .replace("repeats = 3", "repeats = 1")
            )
            path.write_text(study)
        case "manifest.toml":
            flawed_clips.write(SEALAB, shell.folder / "made", range(4, 6), level=0)
            shutil.copytree(shell.folder / "made", shell.folder, dirs_exist_ok=True)
        case "desk.jpg" | "apple.png":
            subprocess.run(
                ["ffmpeg", "-v", "error", "-i", docs / "images/universes.jpg", path], check=True
            )
        case "./mine" | "./my_plugin":
            shell.run(f"plugin new scientist {name}")
        case "runs":
            shell.play("idle")
        case "runs/tax":
            studies.write(shell, seeds=2)
            studies.study(shell, out=name)


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page)], ids=lambda page: page.stem
)
def test_its_commands_run(shell, shared, page):
    environment = shell.environment | {
        "PATH": f"{SEALAB.parent}:{os.environ['PATH']}",
        "SLURM_ARRAY_TASK_ID": "1",
    }
    shell.provider.model = scripted.patient
    printed = ""
    for line in commands(page):
        made = re.findall(r"(?:--video|--out|new \w+) (\S+)", line)
        for name in [
            word for word in line.split() if word not in made and not (shell.folder / word).exists()
        ]:
            furnish(shell, name, shared)
        for name, label in [("PUBLISHED_HASH", "protocol"), ("REVEALED_KEY", "key")]:
            line = line.replace(
                name, ["", *re.findall(rf"^{label} +(\w+)", printed, re.MULTILINE)][-1]
            )
        line = re.sub(r" (?=(plugins|open_problems)/)", f" {ROOT}/", line).replace(
            " /shared/", " shared/"
        )
        line = line.replace("FOOTAGE", str(ROOT.parent / "shared/data/footage"))
        folder = ROOT if re.match(r"cargo|\S*python tests", line) else shell.folder
        is_server = re.search(SERVERS, line)
        line += " --port 0" if is_server else ""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
        child = subprocess.Popen(["bash", "-c", line], cwd=folder, env=environment, **pipes)
        shell.children.append(child)
        if is_server:
            assert any("listening on" in own for own in child.stdout), line
            child.send_signal(signal.SIGTERM)
        printed += child.communicate()[0]
        assert child.returncode in (0, -signal.SIGTERM if is_server else 0), (
            f"{line}\n{printed[-2000:]}"
        )
