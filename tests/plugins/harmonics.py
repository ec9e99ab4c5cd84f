"""A universe that composes a sum of waves for each world, or misbehaves as its option says."""

import numpy as np
from sealab import Composition, Series, Trial, Universe, Values

BLUEPRINT = """
name = "harmonics"
description = "A string is plucked."
observe = ["height"]
controls.pluck = { min = 1, max = 2 }
"""


class Harmonics(Universe):
    def __init__(self, flaw: str = "") -> None:
        self.flaw = flaw

    def describe(self) -> str:
        return BLUEPRINT

    def compose(self, seed: int, form: str | None) -> Composition:
        random = np.random.default_rng(None if self.flaw == "unseeded" else seed)
        name = form or "+".join(f"wave{n}" for n in sorted(random.choice(9, 2, replace=False) + 1))
        top = 2 + random.random() if self.flaw == "ambiguous" else 2
        ranges = {wave: [1, top] for wave in name.split("+")}
        values = {wave: random.uniform(1, 2) + (self.flaw == "outside") for wave in ranges}
        return Composition(name, {"constants": ranges, "summary": "A sum of sines."}, values)

    def run(self, form: str, constants: Values, trial: Trial) -> Series:
        waves = [constants[wave] * np.sin(int(wave[4:]) * trial.times) for wave in form.split("+")]
        return {"height": trial.controls["pluck"] * np.sum(waves, axis=0)}
