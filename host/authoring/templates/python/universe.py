import numpy as np
from sealab import Series, Trial, Universe, Values

BLUEPRINT = """
name = "{{name}}"
description = "A sled is pushed along a level track."
observe = ["x"]
start = "x = 50; x' = push"

[controls]
push = { min = 50, max = 300, unit = "px/s" }

[bodies]
sled = { x = "x", y = 200, size = [40, 20] }

# Hidden: each world draws one form, then each constant uniformly from its range.
[forms.viscous]
constants = { rate = [0.6, 1.2] }
summary = "The sled slows in proportion to its speed."

[forms.dry]
constants = { braking = [90, 160] }
summary = "The sled slows steadily until it stops."
"""


class Sled(Universe):
    def describe(self) -> str:
        return BLUEPRINT

    def run(self, form: str, constants: Values, trial: Trial) -> Series:
        push, t = trial.controls["push"], trial.times
        if form == "viscous":
            rate = constants["rate"]
            return {"x": 50 + push / rate * (1 - np.exp(-rate * t))}
        braking = constants["braking"]
        sliding = np.minimum(t, push / braking)
        return {"x": 50 + push * sliding - braking * sliding**2 / 2}
