"""Films and tracks 90-frame clips with sealab and with OpenCV, side by side.

Usage: python tests/bench/camera.py   (needs numpy and OpenCV)

The peer does the same stages with the same shortcuts: a cached bench, drawing and
softening only where things move, noise from a pool, a median of 9 frames, and a
coarse search before the centroid. It is spared the bench's finer furniture, the repair
of its median, and its start-up; sealab's time is that of its whole process. The peer's
JPEG is libjpeg-turbo's, which cannot skip Huffman coding as sealab does.
"""

import json
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

ROOT = Path(__file__).resolve().parents[2]
WIDTH, HEIGHT, FRAMES = 640, 480, 90
CLIPS, ROUNDS = 6, 5
RED = (40.0, 44.0, 200.0)
POST = (320, 150)
SHIFT = 4  # Fractional bits in OpenCV's drawing coordinates.
TARGET_RATIO, TARGET_SECONDS, TARGET_MEGABYTES = 3.0, 0.4, 300.0


@dataclass(frozen=True)
class Shot:
    half: tuple[int, int]
    tethered: bool
    place: Callable[[float], tuple[float, float]]


SHOTS = {
    "orbit": Shot((11, 11), False, lambda t: (320 + 140 * np.cos(t), 240 - 140 * np.sin(t))),
    "tethered_block": Shot((20, 14), True, lambda t: (320 + 150 * np.cos(5 * t), 240)),
}


def sprite(shot: Shot) -> Array:
    """A shaded body over its shadow: premultiplied colour, and light let through."""
    y, x = np.mgrid[-32:33, -32:33].astype(np.float32)
    across, down = shot.half
    if shot.tethered:
        outside = np.maximum(abs(x) - across, abs(y) - down)
    else:
        outside = np.hypot(x, y) - across
    cover = np.clip(0.5 - outside, 0, 1)
    shadow = 0.27 * cv2.GaussianBlur(np.roll(cover, (3, 2), (0, 1)), (7, 7), 0)
    light = cover * (0.95 - 0.1 * (x / across + y / down))
    layers = [light * value for value in RED] + [255 * (1 - cover) * (1 - shadow)]
    whole = np.dstack(layers).round().astype(np.uint8)
    return whole[24 - down : 41 + down, 24 - across : 41 + across].copy()


def soften(image: Array) -> Array:
    height, width = image.shape[:2]
    size = (width * 3 // 5, height * 3 // 5)
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    return cv2.resize(small, (width, height), interpolation=cv2.INTER_LINEAR)


class Camera:
    """Levels 0 and 2."""

    def __init__(self, shot: Shot, level: int) -> None:
        self.shot, self.level = shot, level
        self.random = np.random.default_rng(0)
        body = sprite(shot)
        self.colour = body[..., :3].copy()
        self.through = cv2.merge([body[..., 3]] * 3)
        grain = self.random.integers(205, 225, (120, 160), np.uint8)
        self.bench: Array = cv2.merge([cv2.resize(grain, (WIDTH, HEIGHT))] * 3)
        self.bench[::16] = self.bench[:, ::16] = (200, 190, 180)
        for x in (200, 500):
            self.stamp(self.bench, x, 450)
        self.soft = soften(self.bench)
        self.pool = np.empty(self.bench.size + 65536, np.int8)
        cv2.randn(self.pool, np.array(0.0), np.array(12.0))

    def stamp(self, image: Array, x: float, y: float) -> None:
        height, width = self.colour.shape[:2]
        left, top = int(x) - width // 2, int(y) - height // 2
        move = np.array([[1, 0, x % 1], [0, 1, y % 1]], np.float32)
        colour, through = (
            cv2.warpAffine(layer, move, (width, height), borderMode=cv2.BORDER_REPLICATE)
            for layer in (self.colour, self.through)
        )
        under = image[top : top + height, left : left + width]
        cv2.add(cv2.multiply(under, through, scale=1 / 255), colour, dst=under)

    def expose(self, index: int) -> tuple[tuple[slice, slice], Array]:
        """The region that changes, aligned to the lens's period, and its pixels."""
        offsets = (-0.4, -0.2, 0.0, 0.2, 0.4) if self.level else (0.0,)
        places = [self.shot.place((index + offset) / 30) for offset in offsets]
        xs, ys = zip(*places, *[POST] * self.shot.tethered, strict=True)
        across, down = (half + 14 for half in self.shot.half)
        left, right = int(min(xs) - across) // 5 * 5, int(max(xs) + across) // 5 * 5 + 5
        top, bottom = int(min(ys) - down) // 5 * 5, int(max(ys) + down) // 5 * 5 + 5
        region = np.s_[top:bottom, left:right]
        mean = self.bench[region]
        for count, (x, y) in enumerate(places):
            patch = self.bench[region].copy()
            if self.shot.tethered:
                for drop, grey in ((2, 170), (0, 90)):
                    start, end = (
                        (int((u - left) * 2**SHIFT), int((v - top + drop) * 2**SHIFT))
                        for u, v in ((x, y), POST)
                    )
                    cv2.line(patch, start, end, (grey,) * 3, 1, cv2.LINE_AA, SHIFT)
            self.stamp(patch, x - left, y - top)
            share = 1 / (count + 1)
            mean = cv2.addWeighted(mean, 1 - share, patch, share, 0) if count else patch
        return region, mean

    def frame(self, index: int) -> Array:
        region, patch = self.expose(index)
        if not self.level:
            image: Array = self.bench.copy()
            image[region] = patch
            return image
        gain = self.random.uniform(0.94, 1.06)
        image = cv2.convertScaleAbs(self.soft, alpha=gain)
        image[region] = cv2.convertScaleAbs(soften(patch), alpha=gain)
        noise = self.pool[self.random.integers(65536) :][: image.size]
        # Saturating addition is quickest between like types, so work in signed bytes.
        signed = image.view(np.int8)
        signed ^= -128
        cv2.add(signed, noise.reshape(image.shape), dst=signed)
        signed ^= -128
        _, encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 45])
        return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


def gain_to(reference: Array, image: Array) -> float:
    wanted, found = (cv2.mean(each[::7, ::7])[1] for each in (reference, image))
    return float(wanted / found)


def median(frames: list[Array]) -> Array:
    """Selection by exchange, a band at a time, which is far quicker than np.median."""
    gains = [gain_to(frames[0], frame) for frame in frames]
    bands = []
    for top in range(0, HEIGHT, 24):
        runs = [
            cv2.convertScaleAbs(frame[top : top + 24], alpha=gain)
            for frame, gain in zip(frames, gains, strict=True)
        ]
        for rank in range(len(runs) // 2 + 1):
            for other in runs[rank + 1 :]:
                least = np.minimum(runs[rank], other)
                np.maximum(runs[rank], other, out=other)
                runs[rank] = least
        bands.append(runs[len(runs) // 2])
    return np.vstack(bands)


def track(camera: Camera) -> Array:
    spread = (sample * (FRAMES - 1) // 8 for sample in range(9))
    samples = {index: camera.frame(index) for index in spread}
    background = median(list(samples.values()))

    def shrink(image: Array) -> Array:
        size = (WIDTH // 8, HEIGHT // 8)
        return cv2.resize(image, size, interpolation=cv2.INTER_NEAREST)

    coarse = shrink(background)
    last = np.array(camera.shot.place(0))
    colour = samples[0][round(last[1]), round(last[0])].astype(float)
    paper = np.array(cv2.mean(coarse)[:3])
    # The part of the body's colour that a shadow cannot imitate.
    hue = colour - paper * (colour @ paper) / (paper @ paper)
    weights = (255 * hue / (hue @ hue))[None]

    def share(image: Array, behind: Array, gain: float) -> Array:
        body = cv2.subtract(cv2.transform(image, weights * gain), cv2.transform(behind, weights))
        return cv2.threshold(body, 40, 0, cv2.THRESH_TOZERO)[1]

    found = np.full((FRAMES, 2), np.nan)
    for index in range(FRAMES):
        frame = samples[index] if index in samples else camera.frame(index)
        small = shrink(frame)
        gain = gain_to(coarse, small)
        _, mask = cv2.threshold(share(small, coarse, gain), 70, 1, cv2.THRESH_BINARY)
        contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
        boxes = [8 * np.array(cv2.boundingRect(contour)) for contour in contours]
        if boxes := [box for box in boxes if box[2] * box[3] >= 128]:
            misses = [np.hypot(*(box[:2] + box[2:] / 2 - last)) for box in boxes]
            x, y, width, height = boxes[int(np.argmin(misses))]
            near = np.s_[y - 8 : y + height + 8, x - 8 : x + width + 8]
            sums = cv2.moments(share(frame[near], background[near], gain))
            centre = np.array([sums["m10"], sums["m01"]]) / sums["m00"]
            found[index] = last = centre + (x - 8, y - 8)
    return found


def run_peer(scene: str, level: int) -> tuple[float, float]:
    """CPU seconds a clip, and peak megabytes."""
    shot = SHOTS[scene]
    start = time.process_time()
    camera = Camera(shot, level)
    tracks = [track(camera) for _ in range(CLIPS)]
    seconds = time.process_time() - start
    truth = [shot.place(index / 30) for index in range(FRAMES)]
    if not np.abs(np.array(tracks) - truth).mean() < 1:
        sys.exit(f"the peer lost the body in {scene} at level {level}")
    return seconds / CLIPS, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def run_ours(program: str, scene: str, level: int) -> tuple[float, float]:
    """CPU seconds a clip, and peak megabytes."""

    def spent() -> float:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    start = spent()
    output = subprocess.check_output([program, scene, str(level), str(CLIPS)])
    readings, kilobytes = map(float, output.split())
    if readings < CLIPS * FRAMES / 2:
        sys.exit(f"sealab lost the body in {scene} at level {level}")
    return (spent() - start) / CLIPS, kilobytes / 1024


def build() -> str:
    command = "cargo build --release -p sealab-camera --example speed"
    lines = subprocess.check_output(
        [*command.split(), "--message-format=json"], cwd=ROOT
    ).splitlines()
    programs = (json.loads(line).get("executable") for line in lines)
    return str(next(filter(None, programs)))


def main() -> int:
    cv2.setNumThreads(1)
    program, met = build(), True
    print(f"CPU seconds a clip, best of {ROUNDS} rounds; OpenCV {cv2.__version__}")
    print("scene           level  sealab    peer  ratio  sealab MB  peer MB")
    for level in (0, 2):
        for scene in SHOTS:
            rounds = [
                (run_ours(program, scene, level), run_peer(scene, level)) for _ in range(ROUNDS)
            ]
            (ours, our_peak), (peer, peer_peak) = map(min, zip(*rounds, strict=True))
            print(
                f"{scene:15} {level:5} {ours:7.3f} {peer:7.3f} {peer / ours:6.1f}"
                f" {our_peak:10.0f} {peer_peak:8.0f}"
            )
            met &= not our_peak >= TARGET_MEGABYTES
            met &= level != 2 or ours <= min(TARGET_SECONDS, peer / TARGET_RATIO)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
