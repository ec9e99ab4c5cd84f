"""Follows real clips with `sealab track` and with OpenCV's CSRT, and prints Markdown.

CSRT gets decoded frames in memory and one thread, and is charged for `init` and `update`. sealab is
charged for its whole process, with its start and its reading of frames from ffmpeg, but not for
ffmpeg's own. Memory is that of both together. SEALAB names the binary.
"""

import argparse
import contextlib
import csv
import os
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import cv2
from common import SEALAB, print_table

ROUNDS = 3
# The side of CSRT's first box, in pixels.
BOXES = {
    "ball_bounce_sideways": 36,
    "ball_toss": 24,
    "cart_incline_bounce": 60,
    "cup_glider": 48,
    "pendulum_damped": 20,
    "puck_inertia": 64,
    "rolling_ball": 16,
}


def resident_kilobytes(process: int) -> int:
    """Of a process and its children."""
    with contextlib.suppress(OSError):
        folder = Path(f"/proc/{process}")
        children = " ".join(path.read_text() for path in folder.glob("task/*/children"))
        own = int((folder / "statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") // 1024
        return own + sum(resident_kilobytes(int(child)) for child in children.split())
    return 0


def cpu_seconds(process: int) -> float:
    """Of all its threads and none of its children, by the clock of `clock_getcpuclockid`."""
    return time.clock_gettime(~process << 3 | 2)


def run_ours(video: Path, tap: tuple[int, int], frame: int) -> tuple[float, float]:
    """CPU seconds, and peak megabytes."""
    command = [str(SEALAB), "track", str(video), f"--tap={tap[0]},{tap[1]}", f"--frame={frame}"]
    child, peak = subprocess.Popen(command, stdout=subprocess.DEVNULL), 0
    # It is left unreaped, as only its own clock tells its time from that of its children.
    while not os.waitid(os.P_PID, child.pid, os.WEXITED | os.WNOWAIT | os.WNOHANG):
        peak = max(peak, resident_kilobytes(child.pid))
        time.sleep(0.02)
    seconds = cpu_seconds(child.pid)
    if child.wait():
        raise SystemExit(f"{' '.join(command)} failed")
    return seconds, peak / 1024


def run_peer(video: Path, tap: tuple[int, int], frame: int) -> tuple[float, int]:
    """CPU seconds, and frames."""
    capture, tracker, side = (
        cv2.VideoCapture(str(video)),
        cv2.TrackerCSRT.create(),
        BOXES[video.stem],
    )
    for _ in range(frame + 1):
        _, image = capture.read()
    began = time.thread_time()
    tracker.init(image, (tap[0] - side // 2, tap[1] - side // 2, side, side))
    seconds, frames = time.thread_time() - began, 1
    while (image := capture.read()[1]) is not None:
        began = time.thread_time()
        tracker.update(image)
        seconds, frames = seconds + time.thread_time() - began, frames + 1
    return seconds, frames


def speeds(folder: Path) -> Iterator[list[object]]:
    for clip in csv.DictReader((folder / "manifest.csv").read_text().splitlines()):
        video = folder / clip["file"]
        if video.stem in BOXES:
            job = video, (int(clip["tap_x"]), int(clip["tap_y"])), int(clip["first_usable_frame"])
            ours, _ = min(run_ours(*job) for _ in range(ROUNDS))
            peer, frames = min(run_peer(*job) for _ in range(ROUNDS))
            rates = [f"{frames / ours:.0f}", f"{frames / peer:.0f}", f"{peer / ours:.1f}"]
            yield [f"`{video.stem}`", f"{clip['width']} by {clip['height']}", frames, *rates]


def memories() -> Iterator[list[object]]:
    for frames in (30, 300):
        with tempfile.TemporaryDirectory() as folder:
            video = Path(folder) / "large.mp4"
            scene = "color=gray:3840x2160:30[a];color=red:80x80[b];[a][b]overlay=100+10*n:1000"
            options = f"-v error -filter_complex {scene} -frames:v {frames} -preset ultrafast"
            subprocess.run(["ffmpeg", *options.split(), str(video)], check=True)
            yield [frames, f"{run_ours(video, (145, 1040), 0)[1]:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("footage", type=Path, help="the folder of clips, with its manifest.csv")
    cv2.setNumThreads(1)
    header = ["Clip", "Pixels", "Frames", "sealab", "CSRT", "Ratio"]
    print_table("Frames in a CPU second", header, speeds(parser.parse_args().footage))
    print_table("Memory at 4K", ["Frames", "MB"], memories())


if __name__ == "__main__":
    main()
