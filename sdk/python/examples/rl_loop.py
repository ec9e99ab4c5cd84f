"""Learns from rewards alone which of three laws to seal, as a bandit would.

sealab serve projectile --sensor noisy_oracle --assist --no-python
python rl_loop.py http://127.0.0.1:7325
"""

import random
import sys

from sealab.client import Client

LAWS = [
    "x'' = 0 * k; y'' = -g",
    "x'' = -k * x'; y'' = -g - k * y'",
    "v = hypot(x', y') / 300; x'' = -k * v * x'; y'' = -g - k * v * y'",
]


def rollout(client: Client, seed: int, law: str) -> float | None:
    client.reset(seed)
    for angle in (30, 70):
        client.step("run_experiment", {"controls": {"angle": angle, "speed": 450}})
    unknowns = [{"name": "g", "guess": 300}, {"name": "k", "guess": 0.5}]
    fit = client.step("fit", {"law": law, "constants": unknowns}).result or {"constants": {}}
    constants = [{"name": name, "value": value} for name, value in fit["constants"].items()]
    return client.step("seal", {"law": law, "constants": constants}).reward


client, weights = Client(*sys.argv[1:]), [1.0] * len(LAWS)
for seed in range(40):
    # The rollouts of a group share a world, so their rewards can be compared.
    group = random.Random(seed).choices(range(len(LAWS)), weights, k=4)
    played = [(choice, rollout(client, seed, LAWS[choice])) for choice in group]
    scored = [(choice, reward) for choice, reward in played if reward is not None]
    for choice, reward in scored:
        weights[choice] *= 2 ** (reward - sum(each for _, each in scored) / len(scored))
for law, weight in zip(LAWS, weights, strict=True):
    print(f"{weight / sum(weights):4.0%}  {law}")
