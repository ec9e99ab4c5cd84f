"""`sealab simulate` against scipy's solve_ivp, on laws written afresh from PhysTax's formulas.

`pytest -rP` shows the worst deviation of each form. SEALAB names the binary.
"""

import itertools
import json
import math
import os
import subprocess
import tomllib
from pathlib import Path

import numpy as np
import pytest
from scipy.integrate import solve_ivp

ROOT = Path(__file__).resolve().parents[2]
SEALAB = Path(os.environ.get("SEALAB", ROOT / "target/debug/sealab")).resolve()
TOLERANCE = 0.001  # px
DRAWS = 10
FPS, SUBSTEPS = 30, 8
CONTACT = 37
# A softening cord lets a fast block run off to infinity. Past this offset it is not followed.
ESCAPE = 1000


def orbit(pull, r0, speed, angle):
    def rates(_, state):
        x, y, vx, vy = state
        r = max(math.hypot(x, y), 8)
        inward = pull(r) / r
        return [vx, vy, -inward * x, -inward * y]

    return rates, [r0, 0, *velocity(speed, angle)]


def power_orbit(vc, alpha, **controls):
    k = vc**2 * 120 ** (alpha - 1)
    return orbit(lambda r: k / r**alpha, **controls)


def screened_orbit(vc, lam, **controls):
    k = vc**2 * 120 * math.exp(120 / lam)
    return orbit(lambda r: k * math.exp(-r / lam) / r**2, **controls)


def projectile(g, drag, speed, angle):
    def rates(_, state):
        _, _, vx, vy = state
        v = math.hypot(vx, vy)
        return [vx, vy, -drag(v) * vx / v, -drag(v) * vy / v - g]

    return rates, [0, 0, *velocity(speed, angle)]


def power_drag(g, vt, beta, **controls):
    gamma = g / vt**beta
    return projectile(g, lambda v: gamma * v**beta, **controls)


def mixed_drag(g, vt, f, **controls):
    c1, c2 = f * g / vt, (1 - f) * g / vt**2
    return projectile(g, lambda v: c1 * v + c2 * v**2, **controls)


def block(loss, k, hardening, x0, v0):
    c = hardening * k / 220**2

    def rates(_, state):
        x, v = state
        return [v, -k * x - c * x**3 - loss(v)]

    return rates, [x0, v0]


def viscous_block(b, **rest):
    return block(lambda v: b * v, **rest)


def dry_block(mu, **rest):
    return block(lambda v: mu * math.tanh(v / 3), **rest)


def velocity(speed, angle):
    return speed * math.cos(math.radians(angle)), speed * math.sin(math.radians(angle))


LAWS = {
    ("orbit", "power"): power_orbit,
    ("orbit", "screened"): screened_orbit,
    ("projectile", "power"): power_drag,
    ("projectile", "mixed"): mixed_drag,
    ("tethered_block", "viscous"): viscous_block,
    ("tethered_block", "dry"): dry_block,
}
# The laws above work in offsets from these scene pixels.
ORIGINS = {"orbit": (320, 240), "projectile": (40, 40), "tethered_block": (320,)}
# Each turns negative where the smooth law ends.
MARGINS = {
    "orbit": lambda state: math.hypot(state[0], state[1]) - CONTACT,
    "projectile": lambda _: 1,
    "tethered_block": lambda state: ESCAPE - abs(state[0]),
}


def solve(universe, form, values, seconds):
    """The offsets in each frame, up to contact or escape."""

    def end(_, state):
        return MARGINS[universe](state)

    end.terminal = True
    rates, start = LAWS[universe, form](**values)
    times = np.arange(seconds * FPS) / FPS
    found = solve_ivp(
        rates, (0, seconds), start, "DOP853", times, events=end, rtol=1e-11, atol=1e-11
    )
    assert found.success, found.message
    return found.y[: len(ORIGINS[universe])].T


def fixed_step(universe, form, values, seconds):
    """The offsets in each frame, by PhysTax's integrator."""
    rates, start = LAWS[universe, form](**values)
    state, step, frames = np.array(start), 1 / (FPS * SUBSTEPS), []
    for _ in range(seconds * FPS):
        frames.append(state[: len(ORIGINS[universe])])
        for _ in range(SUBSTEPS):
            k1 = np.array(rates(0, state))
            k2 = np.array(rates(0, state + step / 2 * k1))
            k3 = np.array(rates(0, state + step / 2 * k2))
            k4 = np.array(rates(0, state + step * k3))
            state = state + step / 6 * (k1 + 2 * k2 + 2 * k3 + k4)
    return np.array(frames)


@pytest.fixture
def simulate(tmp_path):
    def offsets(universe, form, values, seconds):
        settings = ",".join(f"{name}={value!r}" for name, value in values.items())
        options = ["--form", form, "--set", settings, "--seconds", str(seconds), "--json"]
        done = subprocess.run(
            [SEALAB, "simulate", universe, *options],
            env={**os.environ, "SEALAB_HOME": str(tmp_path)},
            capture_output=True,
            text=True,
            check=False,
        )
        assert done.stdout, done.stderr
        columns, origin = json.loads(done.stdout), ORIGINS[universe]
        path = np.array([columns[name] for name in "xy"[: len(origin)]], float).T - origin
        # A run that diverges leaves gaps, and is the only kind that may fail.
        assert done.returncode == int(np.isnan(path).any()), done.stderr
        np.testing.assert_allclose(columns["t"], np.arange(seconds * FPS) / FPS)
        return path

    return offsets


def draws(universe, form, stretch, seed):
    file = tomllib.loads((ROOT / "plugins/universes" / universe / "universe.toml").read_text())
    ranges = {name: (span["min"], span["max"]) for name, span in file["controls"].items()}
    ranges |= file["forms"][form]["constants"] | (file["tests"]["stretch"] if stretch else {})
    random = np.random.default_rng([seed, stretch])
    for _ in range(DRAWS):
        yield {name: random.uniform(*span) for name, span in sorted(ranges.items())}


def deviation(path, exact):
    return np.linalg.norm(path[: len(exact)] - exact, axis=1).max()


@pytest.mark.parametrize(("universe", "form"), LAWS)
def test_trajectories_agree_with_scipy(simulate, universe, form):
    worst, compared, frames = 0, 0, 0
    for stretch, seconds in itertools.product([False, True], [4, 8]):
        for values in draws(universe, form, stretch, seed=seconds):
            case = universe, form, values, seconds
            exact = solve(*case)
            miss = deviation(simulate(*case), exact)
            assert miss < TOLERANCE, case
            worst, compared, frames = (
                max(worst, miss),
                compared + len(exact),
                frames + seconds * FPS,
            )
    print(f"{universe} {form}: at worst {worst:.1e} px in {compared} frames")
    assert compared > frames / 3, "too many runs ended early to tell"


@pytest.mark.parametrize("form", ["power", "screened"])
def test_a_marble_that_touches_the_planet_stays_there(simulate, form):
    for values in draws("orbit", form, stretch=False, seed=0):
        # So slow and near a marble falls in under any constants.
        case = "orbit", form, values | {"speed": values["speed"] / 20, "r0": 100}, 4
        path, falling = simulate(*case), solve(*case)
        assert deviation(path, falling) < TOLERANCE, case
        # Contact is noticed within a substep, so by the next frame.
        resting = path[len(falling) :]
        assert len(resting) > FPS, case
        np.testing.assert_allclose(np.linalg.norm(resting, axis=1), CONTACT, atol=1e-9)
        assert deviation(resting, resting[:1].repeat(len(resting), axis=0)) < 1e-9, case


def test_the_fixed_step_of_phystax_misses_on_dry_friction():
    def worst(form):
        drawn = draws("tethered_block", form, stretch=False, seed=4)
        cases = [("tethered_block", form, values, 4) for values in drawn]
        return max(deviation(fixed_step(*case), solve(*case)) for case in cases)

    viscous, dry = worst("viscous"), worst("dry")
    print(f"RK4 at 1/240 s: at worst {viscous:.1e} px when viscous, {dry:.1e} px when dry")
    # Meeting the bound on the smooth form shows that the step is at fault, and not this RK4.
    assert viscous < TOLERANCE < dry
