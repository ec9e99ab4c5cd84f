"""Grades many worlds, and prints how well each sensor and scientist does as Markdown tables.

The last table asks whether the tests tell a universe's two forms apart. It fits the wrong
form to exact readings of the fixed design, with its constants free to leave their ranges.
SEALAB names the binary.
"""

import argparse
from collections.abc import Iterator
from functools import cache
from itertools import islice
from statistics import median

from common import (
    QUALITY,
    UNIVERSES,
    Json,
    Run,
    payloads,
    play,
    print_table,
    quality,
    universe_file,
)
from episode_peer.fit import Problem, starts
from episode_peer.laws import Array
from episode_peer.recorded import read_exam, read_readings, read_trials
from episode_peer.universe import Form, Universe

TABLES = ["oracle", "noisy_oracle", "classical", "idle", "wrong_form"]
# Starts cover a box twice as wide as the constants' ranges.
STARTS, WIDENING, DESCENTS = 256, 2.0, 8


def fit_freely(universe: Universe, form: Form, ledger: str) -> Array:
    """The constants of `form` that best explain a ledger's experiments."""
    experiments = payloads(ledger, "experiment")
    data = *read_trials(universe, experiments), read_readings(universe, experiments)
    problem = Problem(form, *data, prior=0.0)
    ends = problem.descents(WIDENING * starts(STARTS, len(form.ranges)), 1e-5, stop=1e-8)
    return problem.constants(min(islice(ends, DESCENTS), key=lambda end: end.cost).x)


def grade_form(universe: Universe, form: Form, ledger: str) -> Json:
    constants = fit_freely(universe, form, ledger)
    exam = read_exam(universe, *payloads(ledger, "questions"), *payloads(ledger, "truth"))
    return exam.grade_points(form.run(constants, exam.trials, exam.times))


class Survey:
    def __init__(self, universes: list[str], worlds: int, key: str, jobs: int) -> None:
        self.universes = universes
        self.play = cache(
            lambda name, scientist="reference", **how: play(
                name, worlds, scientist, key=key, jobs=jobs, **how
            )
        )

    def grades(self, **options: object) -> Iterator[list[object]]:
        pooled: list[Json] = []
        for name in self.universes:
            results = self.play(name, **options).results
            pooled += results
            yield [name, *summary(results)]
        yield ["all", *summary(pooled)]

    def wrong_forms(self) -> Iterator[list[object]]:
        for name in self.universes:
            universe = Universe(universe_file(name))
            run: Run = self.play(name, sensor="oracle")
            first, second = universe.forms.values()
            for true, wrong in [(first, second), (second, first)]:
                ledgers = [ledger for result, ledger in run.graded() if result["form"] == true.name]
                if not ledgers:
                    continue
                grades = [grade_form(universe, wrong, ledger) for ledger in ledgers]
                # A control: failures of this fitter itself would show with the true form too.
                controls = [grade_form(universe, true, ledger) for ledger in ledgers]
                stretch_error = f"{median(grade['stretch_error'] for grade in grades):.2g}"
                shares = share(grades, "pass"), share(grades, "strict")
                yield [name, true.name, *shares, stretch_error, share(controls, "strict")]


def share(grades: list[Json], key: str) -> str:
    return f"{sum(grade[key] for grade in grades)}/{len(grades)}"


def summary(results: list[Json]) -> list[object]:
    forfeits = sum(result["outcome"] == "forfeit" for result in results)
    return [len(results), forfeits, *quality(results)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("universes", nargs="*", default=UNIVERSES, help="names, or paths of files")
    parser.add_argument("--key", default="bench", help="the shared key that draws the worlds")
    parser.add_argument("--worlds", type=int, default=200, help="for each universe")
    parser.add_argument("--camera", type=int, nargs="+", default=[0], choices=range(4))
    parser.add_argument("--tables", nargs="+", default=TABLES, choices=TABLES)
    parser.add_argument("--jobs", type=int, default=1)
    arguments = parser.parse_args()
    survey = Survey(arguments.universes, arguments.worlds, arguments.key, arguments.jobs)

    def print_grades(title: str, **options: object) -> None:
        print_table(title, ["universe", "worlds", "forfeits", *QUALITY], survey.grades(**options))

    for name in arguments.tables:
        if name == "wrong_form":
            wrong = ["wrong: pass", "wrong: strict", "wrong: median stretch error"]
            header = ["universe", "true form", *wrong, "true: strict"]
            print_table("The wrong form, fitted to exact readings", header, survey.wrong_forms())
        elif name == "idle":
            print_grades("`idle`", sensor="oracle", scientist="idle")
        elif name == "classical":
            for level in arguments.camera:
                print_grades(f"`reference` on `{name}`, level {level}", sensor=name, camera=level)
        else:
            print_grades(f"`reference` on `{name}`", sensor=name)


if __name__ == "__main__":
    main()
