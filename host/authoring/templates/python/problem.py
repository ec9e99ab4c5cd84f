from statistics import mean

from sealab import EpisodePlan, Findings, Notebook, Problem, Table


class CostOfNoise(Problem):
    """Asks whether noise makes the reference fitter worse. The argument is a universe."""

    def solve(self, arguments: list[str], notebook: Notebook) -> Findings:
        universe = arguments[0] if arguments else "projectile"
        notebook.seal("noise_hurts", True)  # The prediction goes into the ledger first.

        errors = {}
        for sensor in ("oracle", "noisy_oracle"):
            plans = [EpisodePlan(universe, sensor, "reference", seed=seed) for seed in range(3)]
            errors[sensor] = mean(notebook.play(plan).error for plan in plans)
        hurts = errors["noisy_oracle"] > errors["oracle"]
        notebook.record("noise_hurts", hurts)

        return Findings(
            summary=f"Noise {'raises' if hurts else 'does not raise'} the error on {universe}.",
            values={"noise_hurts": hurts},
            tables=[Table("Mean error", ["sensor", "error"], list(errors.items()))],
        )
