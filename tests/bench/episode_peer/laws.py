"""The six forms, and a compiled Dormand-Prince integrator. Points are complex: x + iy."""

import cmath
import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy.integrate import RK45

Array = NDArray[Any]
Filter = Callable[[float, complex, Array], bool]
Terms = tuple[float, float, float]
# One step's interpolant: its start, the inverse of its length, and five coefficients.
Curve = tuple[float, float, complex, complex, complex, complex, complex]

# Every fast-math licence but those that assume finite values: a law may diverge.
compiled = njit(fastmath={"nsz", "arcp", "contract", "afn", "reassoc"}, error_model="numpy")

POWER_ORBIT, SCREENED_ORBIT, POWER_DRAG, MIXED_DRAG, VISCOUS, DRY = range(6)
# For each universe: its controls in order, and each form's number and constants in order.
CONTROLS = {
    "orbit": ["r0", "speed", "angle"],
    "projectile": ["speed", "angle"],
    "tethered_block": ["x0", "v0"],
}
FORMS = {
    "orbit": {"power": (POWER_ORBIT, ["vc", "alpha"]), "screened": (SCREENED_ORBIT, ["vc", "lam"])},
    "projectile": {
        "power": (POWER_DRAG, ["g", "vt", "beta"]),
        "mixed": (MIXED_DRAG, ["g", "vt", "f"]),
    },
    "tethered_block": {
        "viscous": (VISCOUS, ["k", "hardening", "b"]),
        "dry": (DRY, ["k", "hardening", "mu"]),
    },
}

FPS, TICKS = 30, 240
CENTRE, CONTACT = 320 + 240j, 37.0
MAX_STEPS = 8192
STAGES = np.vstack([np.pad(RK45.A, [(0, 0), (0, 1)]), RK45.B])
ERROR, INTERPOLANT = RK45.E, RK45.P


@compiled
def start(form: int, controls: Array) -> tuple[complex, complex]:
    if form <= SCREENED_ORBIT:
        return CENTRE + controls[0], cmath.rect(controls[1], math.radians(controls[2]))
    if form <= MIXED_DRAG:
        return 40 + 40j, cmath.rect(controls[0], math.radians(controls[1]))
    return CENTRE + controls[0], controls[1] + 0j


@compiled
def terms_of(form: int, constants: Array) -> Terms:
    """All of a law that need not be computed at each step."""
    a, b, c = constants[0], constants[1], constants[-1]
    if form == POWER_ORBIT:
        return a * a * 120 ** (b - 1), -0.5 * (b + 1), 0.0
    if form == SCREENED_ORBIT:
        return a * a * 120 * math.exp(120 / b), -1 / b, 0.0
    if form == POWER_DRAG:
        return a, a / b**c, 0.5 * (c - 1)
    if form == MIXED_DRAG:
        return a, c * a / b, (1 - c) * a / (b * b)
    return a, b * a / 220**2, c


@compiled
def square(z: complex) -> float:
    return z.real * z.real + z.imag * z.imag


@compiled
def acceleration(form: int, terms: Terms, place: complex, velocity: complex) -> complex:
    a, b, c = terms
    offset = place - CENTRE
    if form == POWER_ORBIT:
        return -a * math.pow(max(square(offset), 64.0), b) * offset
    if form == SCREENED_ORBIT:
        r = math.sqrt(max(square(offset), 64.0))
        return -a * math.exp(b * r) / (r * r * r) * offset
    if form == POWER_DRAG:
        return -b * math.pow(square(velocity), c) * velocity - 1j * a
    if form == MIXED_DRAG:
        return -(b + c * math.sqrt(square(velocity))) * velocity - 1j * a
    x, v = offset.real, velocity.real
    if form == DRY:
        # tanh(v / 3), at less than libm's price.
        v = math.copysign(1.0, v) if abs(v) > 40 else 1 - 2 / (math.exp(v / 1.5) + 1)
    return complex(-(a + b * x * x) * x - c * v)


@compiled
def unfiltered(t: float, place: complex, controls: Array) -> bool:
    return True


@compiled
def along(curve: Curve, t: float) -> complex:
    began, pace, c0, c1, c2, c3, c4 = curve
    s = (t - began) * pace
    return c0 + s * (c1 + s * (c2 + s * (c3 + s * c4)))


@compiled
def contact(curve: Curve, began: float, ended: float, smooth: bool) -> tuple[float, complex]:
    """When in this step the marble stops on the planet, if it does, and where."""
    for tick in range(int(began * TICKS) + 1, int(ended * TICKS) + 1):
        t = tick / TICKS
        offset = along(curve, t) - CENTRE
        if square(offset) < CONTACT**2:
            if smooth:
                inside, outside = abs(offset), abs(along(curve, t - 1 / TICKS) - CENTRE)
                t += (0.5 - (CONTACT - inside) / (outside - inside)) / TICKS
                offset = along(curve, t) - CENTRE
            return t - 1e-9, CENTRE + CONTACT / abs(offset) * offset
    return np.inf, 0j


@compiled
def integrate(
    form: int,
    constants: Array,
    controls: Array,
    times: Array,
    tolerance: float,
    smooth: bool,
    keep: Filter,
    steps: Array,
    path: Array,
) -> bool:
    """Fills `path`, or returns False as soon as the run diverges or breaks `keep`.

    The step lengths are left in `steps`. A tolerance of 0 takes those steps again, so that
    differences between neighbouring runs are smooth. Contact is truly noticed on a tick;
    `smooth` puts it half a tick after the touch, since a fit cannot descend a staircase.
    """
    terms = terms_of(form, constants)
    place, velocity = start(form, controls)
    velocities, pulls = np.empty(7, np.complex128), np.empty(7, np.complex128)
    velocities[0], pulls[0] = velocity, acceleration(form, terms, place, velocity)
    t, h, row, taken = 0.0, 1 / FPS, 0, 0
    for _ in range(MAX_STEPS - 1):
        if tolerance == 0 and steps[taken] > 0:
            h = steps[taken]
        for stage in range(1, 7):
            moved, gained = 0j, 0j
            for earlier in range(stage):
                moved += STAGES[stage, earlier] * velocities[earlier]
                gained += STAGES[stage, earlier] * pulls[earlier]
            after, velocities[stage] = place + h * moved, velocities[0] + h * gained
            pulls[stage] = acceleration(form, terms, after, velocities[stage])
        growth = 1.0
        if tolerance > 0:
            slip, lag = 0j, 0j
            for stage in range(7):
                slip += ERROR[stage] * velocities[stage]
                lag += ERROR[stage] * pulls[stage]
            excess = (square(slip) + 0.1 * square(lag)) * (h / tolerance) ** 2
            growth = min(5.0, max(0.2, 0.9 * excess**-0.1)) if excess < np.inf else 0.2
            if not excess <= 1:
                h *= growth
                if h < 1e-6:
                    return False
                continue
            steps[taken], steps[taken + 1] = h, 0.0
        if steps[taken] > 0:
            taken += 1

        c2, c3, c4 = 0j, 0j, 0j
        for stage in range(7):
            c2 += h * INTERPOLANT[stage, 1] * velocities[stage]
            c3 += h * INTERPOLANT[stage, 2] * velocities[stage]
            c4 += h * INTERPOLANT[stage, 3] * velocities[stage]
        curve = t, 1 / h, place, h * velocities[0], c2, c3, c4
        touched, rest = np.inf, 0j
        near = CONTACT + math.sqrt(square(after - place))
        if form <= SCREENED_ORBIT and square(after - CENTRE) < near * near:
            touched, rest = contact(curve, t, t + h, smooth)
        while times[row] <= t + h or touched < np.inf:
            path[row] = along(curve, times[row]) if times[row] < touched else rest
            if not keep(times[row], path[row], controls):
                return False
            row += 1
            if row == len(times):
                return True
        t, h, place = t + h, h * growth, after
        velocities[0], pulls[0] = velocities[6], pulls[6]
    return False


@compiled
def simulate(
    form: int, sets: Array, trials: Array, times: Array, tolerance: float, smooth: bool
) -> Array:
    """Paths by set of constants, trial and time; NaN where they diverge.

    Later sets are taken to be neighbours of the first, and follow its steps.
    """
    paths = np.full((len(sets), *times.shape), complex(np.nan, np.nan))
    steps = np.empty(MAX_STEPS)
    for trial, controls in enumerate(trials):
        steps[0] = 0.0
        for index, constants in enumerate(sets):
            allowed, path = tolerance if index == 0 else 0.0, paths[index, trial]
            if not integrate(
                form, constants, controls, times[trial], allowed, smooth, unfiltered, steps, path
            ):
                break
    return paths


def frame_times(seconds: float) -> Array:
    return np.arange(round(seconds * FPS)) / FPS
