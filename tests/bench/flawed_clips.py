"""Films simple scenes, half of them with one flaw, each with a plan of claims and a label."""

import json
import random
import subprocess
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

PAINTS = {"red": "#d8322c", "green": "#2e9e4a", "blue": "#2f5fd0", "purple": "#8a3fc4"}


@dataclass
class Scene:
    """Body `n` is at `xn`, `yn`, and has the `n`th colour. The plan calls the first two `a` and `b`."""

    law: str
    colours: list[str]
    claims: list[str]
    seconds: float
    start: str = ""
    decoys: int = 2
    scale: float = 100


def stays(*names: str) -> list[str]:
    return [
        f'check = "{check}", of = "{name}"'
        for name in names
        for check in ("exists", "permanent", "continuous")
    ]


def tampered(x: str, flaw: str, seconds: float, draw: random.Random) -> str:
    when = draw.uniform(0.3, 0.7) * seconds
    if flaw == "teleport":
        return f"{x} + if(t > {when}, {draw.uniform(70, 130)}, 0)"
    if flaw == "vanishing":
        return f"{x} + if((t > {when}) * (t < {when + draw.choice([0.2, 0.4, 9])}), 5000, 0)"
    return x


def throw(flaw: str, draw: random.Random) -> Scene:
    seconds, height = draw.uniform(1.2, 2), draw.uniform(200, 320)
    gravity = 8 * height / seconds**2
    factor = (
        draw.choice([draw.uniform(0.4, 0.7), draw.uniform(1.4, 2)])
        if flaw == "wrong_gravity"
        else 1
    )
    x = tampered(f"70 + {draw.uniform(200, 380) / seconds} * t", flaw, seconds, draw)
    claims = [
        'check = "moves", of = "a", direction = "right"',
        'check = "path", of = "a", shape = "parabola"',
    ]
    claims.append("""check = "obeys", of = "a", law = "x'' = 0; y'' = -9.8" """)
    law = f"x0 = {x}; y0 = 80 + {gravity / 2} * t * ({seconds} - t)"
    return Scene(
        law, [draw.choice(list(PAINTS))], stays("a") + claims, seconds, scale=gravity / factor / 9.8
    )


def bounce(flaw: str, draw: random.Random) -> Scene:
    gains = flaw == "energy_gain"
    height = draw.uniform(80, 130) if gains else draw.uniform(200, 330)
    restitution = draw.uniform(1.08, 1.2) if gains else draw.uniform(0.75, 0.92)
    law = f"x0 = {tampered(f'80 + {draw.uniform(40, 120)} * t', flaw, 3, draw)}; y0'' = -{draw.uniform(500, 900)}"
    law += f"; when y0 < 80: y0 = 80, y0' = {restitution} * abs(y0')"
    claims = ['check = "bounces", of = "a"', 'check = "damping", of = "a"']
    return Scene(
        law, [draw.choice(list(PAINTS))], stays("a") + claims, 3, f"y0 = {80 + height}; y0' = 0"
    )


def collision(flaw: str, draw: random.Random) -> Scene:
    speeds, y = [draw.uniform(70, 200), draw.uniform(0, 120)], draw.uniform(120, 380)
    law = f"x0'' = 0; x1'' = 0; y0 = {y}; y1 = {y}"
    law += (
        ""
        if flaw == "passing_through"
        else "; when (x1 - x0 < 2 * size) * (x0' > x1'): x0' = x1', x1' = x0'"
    )
    start = f"x0 = {320 - speeds[0]}; x1 = {340 + speeds[1]}; x0' = {speeds[0]}; x1' = -{speeds[1]}"
    claims = [f'check = "{check}", of = "a", other = "b"' for check in ("contact", "solid")]
    return Scene(law, draw.sample(list(PAINTS), 2), stays("a", "b") + claims, 2, start)


def race(flaw: str, draw: random.Random) -> Scene:
    first = draw.uniform(0.3, 0.8)
    starts = [first, first + draw.uniform(0.3, 0.8)][:: -1 if flaw == "wrong_order" else 1]
    law = "; ".join(
        f"x{n} = 90 + {draw.uniform(90, 200)} * max(t - {start}, 0); y{n} = {330 - 150 * n}"
        for n, start in enumerate(starts)
    )
    claims = [
        'check = "before", first = { starts = "a" }, then = { starts = "b" }',
        'check = "relation", of = "a", is = "above", other = "b"',
    ]
    return Scene(law, draw.sample(list(PAINTS), 2), stays("a", "b") + claims, 2.5)


def flock(flaw: str, draw: random.Random) -> Scene:
    claimed = draw.randint(2, 5)
    count = claimed + (draw.choice([-1, 1]) if flaw == "wrong_count" else 0)
    law = "; ".join(
        f"x{n} = {draw.uniform(60, 250)} + {draw.uniform(0, 150)} * t; y{n} = {100 + 55 * n}"
        for n in range(count)
    )
    return Scene(
        law,
        [draw.choice(list(PAINTS))] * count,
        [f'check = "count", of = "a", count = {claimed}'],
        2,
        decoys=0,
    )


FLAWS: dict[str, list[Callable[[str, random.Random], Scene]]] = {
    "teleport": [throw, bounce],
    "vanishing": [throw, bounce],
    "wrong_count": [flock],
    "wrong_order": [race],
    "passing_through": [collision],
    "energy_gain": [bounce],
    "wrong_gravity": [throw],
}


def film(sealab: Path, folder: Path, seed: int, level: int) -> str:
    """Gives its label. Seeds go through the flaws in turn, each after a clean scene of its kind."""
    draw, flaw = random.Random(seed), list(FLAWS)[seed // 2 % len(FLAWS)]
    label = flaw if seed % 2 else "clean"
    scene, radius = draw.choice(FLAWS[flaw])(label, draw), draw.uniform(10, 18)
    bodies = range(len(scene.colours))
    universe = [
        f'name = "scene"\nobserve = {[f"{axis}{n}" for n in bodies for axis in "xy"]}\nstart = "{scene.start}"',
        f'scenery.decoys = {scene.decoys}\nforms.only.law = "size = {radius}; {scene.law}"',
        *(
            f'bodies.b{n} = {{ x = "x{n}", y = "y{n}", radius = {radius}, colour = "{PAINTS[scene.colours[n]]}" }}'
            for n in bodies
        ),
    ]
    plan = [
        f"scale = {scene.scale}",
        *(
            f'objects.{name} = {{ colour = "{colour}", shape = "round" }}'
            for name, colour in zip("ab", scene.colours, strict=False)
        ),
        "claims = [",
        *(f"{{ says = {json.dumps(claim)}, {claim} }}," for claim in scene.claims),
        "]",
    ]
    (folder / f"{seed}.scene.toml").write_text("\n".join(universe))
    (folder / f"{seed}.toml").write_text("\n".join(plan))
    options = f"--seconds {scene.seconds} --camera {level} --seed {seed} --video {seed}.mp4"
    command = [sealab, "simulate", f"{seed}.scene.toml", *options.split()]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    return label


def write(sealab: Path, folder: Path, seeds: range, level: int) -> None:
    """The clips and their plans, with `manifest.toml` and `labels.toml`."""
    folder.mkdir(parents=True)
    with ThreadPoolExecutor(2) as pool:
        labels = list(pool.map(lambda seed: film(sealab, folder, seed, level), seeds))
    clips = (f'[[clips]]\nvideo = "{seed}.mp4"\nplan = "{seed}.toml"\n' for seed in seeds)
    (folder / "manifest.toml").write_text("".join(clips))
    (folder / "labels.toml").write_text(
        "".join(f'"{seed}.mp4" = "{label}"\n' for seed, label in zip(seeds, labels, strict=True))
    )
