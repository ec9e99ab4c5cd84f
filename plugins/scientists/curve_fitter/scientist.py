"""Fits a few general laws to the readings with scipy, and seals the best."""

from contextlib import suppress
from itertools import combinations_with_replacement

import numpy as np
from scipy.optimize import least_squares  # type: ignore[import-untyped]
from sealab import Batch, Brief, Column, Dataset, Invalid, Lab, Scientist, Seal, Trial

Terms = dict[str, list[str]]  # For each left-hand side, the terms that add up to it.


class CurveFitter(Scientist):
    def investigate(self, lab: Lab) -> None:
        brief = lab.brief()
        data = [lab.experiment(each).dataset() for each in brief.space_filling_design()]
        fits = []
        for terms in candidates(brief):
            with suppress(Invalid):  # A force law needs the brief to give starting velocities.
                fits.append(fit(lab, terms, data))
        for _, seal in sorted(fits, key=lambda each: each[0]):
            with suppress(Invalid):  # A law that diverges on a test is refused.
                return lab.seal(seal)


def candidates(brief: Brief) -> list[Terms]:
    """A quadratic in the controls and time, then forces without and with a spring."""
    inputs = ["1", *brief.controls] + ([] if brief.is_static else ["t"])
    quadratic = [f"{a} * {b}" for a, b in combinations_with_replacement(inputs, 2)]
    velocities = [f"{name}'" for name in brief.observe]
    speed = f"hypot({', '.join(velocities)}, 3)"
    formula, drag, spring = {}, {}, {}
    for x in brief.observe:
        formula[x] = quadratic
        drag[f"{x}''"] = ["100", *velocities, f"{x}' * {speed} / 300", f"100 * {x}' / {speed}"]
        spring[f"{x}''"] = drag[f"{x}''"] + [f"100 * ({x} / 320 - 1)^{n}" for n in (1, 2, 3)]
    return [formula, drag, spring]


def fit(lab: Lab, terms: Terms, data: list[Dataset]) -> tuple[float, Seal]:
    """Gives each term a constant. The score is the cost, with a penalty for each constant."""
    names: list[str] = []
    lines = []
    for left, parts in terms.items():
        own = [f"k_{len(names) + index}" for index in range(len(parts))]
        lines.append(f"{left} = " + " + ".join(map("{} * {}".format, own, parts)))
        names += own
    law = "\n".join(lines)

    def misses(guess: Column, rows: int) -> Column:
        trials = [Trial(d.trial.controls, d.trial.times[:rows], d.trial.settings) for d in data]
        (runs,) = lab.simulate(law, Batch([dict(zip(names, guess, strict=True))], trials))
        model = np.concatenate([run[x] for run in runs for x in sorted(run)])
        seen = np.concatenate([d.values[x][:rows] for d in data for x in sorted(d.values)])
        return np.where(np.isnan(seen), 0, np.nan_to_num(model - seen, nan=1e3))

    guess = np.zeros(len(names))
    for rows in (20, 50, 150):  # Early rows first, or an oscillation locks onto the wrong swing.
        result = least_squares(misses, guess, args=(rows,), ftol=1e-3, max_nfev=20)
        guess = result.x
    # The floor keeps exact readings from buying terms that go wild outside the frame.
    score = (result.cost + 10) * len(names)
    return score, Seal(law=law, constants=dict(zip(names, guess, strict=True)))
