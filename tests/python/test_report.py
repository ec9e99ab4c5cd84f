"""`sealab report`: its statistics against scipy's, its leaderboard, and its files."""

from html.parser import HTMLParser
from math import comb

import numpy as np
import pytest
from conftest import SLIDE
from scipy import stats
from studies import plugin, rows, study, write

TERMS = ("measurement", "design", "reasoning")
POOR = "noisy_oracle:sigma=55"
FITTER = """
class Own(sealab.Scientist):
    def __init__(self, crash=False): self.crash = crash
    def investigate(self, lab):
        lab.experiment(sealab.Experiment({"push": 150}, 1.0))
        law = "x'' = -k * x'; y'' = 0"
        fit = lab.fit(law, {"k": sealab.Unknown(0.3, (0.01, 2))})
        if self.crash and fit.constants["k"] > 0.3:
            raise sealab.Failed("=HYPERLINK(1);@cmd <script>alert(1)</script>")
        lab.seal(sealab.Seal(law=law, constants=fit.constants, explanation="<img src=x onerror=alert(1)>"))
"""


def table(records, key, **wanted):
    """A row for each world, and a column for each repeat."""
    chosen = [row for row in records if wanted.items() <= row.items()]
    worlds = len({(row["universe"], row["seed"]) for row in chosen})
    return np.array([row[key] for row in chosen], float).reshape(worlds, -1)


def assert_agrees(estimate, values, statistic):
    """Two bootstraps differ by their draws, so each end must be near scipy's in rank."""
    drawn = stats.bootstrap(
        (np.arange(len(values)),),
        lambda worlds: statistic(values[worlds]),
        n_resamples=3000,
        method="percentile",
        vectorized=False,
        rng=0,
    ).bootstrap_distribution
    assert estimate["value"] == pytest.approx(statistic(values), rel=1e-9, abs=1e-18)
    for end, shares in [("low", (0.012, 0.042)), ("high", (0.958, 0.988))]:
        least, most = np.quantile(drawn, shares)
        assert least - 1e-12 <= estimate[end] <= most + 1e-12


def test_the_terms_add_up_and_the_statistics_agree_with_scipy(shell):
    write(shell, universes=["orbit", SLIDE], sensors=["oracle", POOR], seeds=10, repeats=3)
    report, records = study(shell, "--key k"), rows(shell)
    for row in records:
        total = sum(float(row[key]) for key in ("floor", *TERMS))
        assert total == pytest.approx(float(row["error"]), abs=1e-15)
        if row["law_error"]:
            assert float(row["arithmetic"]) == float(row["error"]) - float(row["law_error"])
        # `reference` is itself the fitter, so nothing is left for reasoning.
        assert (float(row["reasoning"]) == 0) == (row["scientist"] == "reference")

    own = {"scientist": "reference", "sensor": POOR}
    for cell in [
        cell for cell in report["pooled"] + report["cells"][:2] if own.items() <= cell.items()
    ]:
        where = own | ({"universe": cell["universe"]} if cell["universe"] else {})
        errors, passes = (table(records, key, **where) for key in ("error", "pass"))
        assert_agrees(cell["error"], errors, np.median)
        assert_agrees(
            cell["tax"], errors - table(records, "error", **where | {"sensor": "oracle"}), np.median
        )
        assert_agrees(cell["coverage"], table(records, "coverage", **where), np.mean)
        assert_agrees(cell["interval_score"], table(records, "interval_score", **where), np.mean)
        parts = cell["decomposition"]
        assert_agrees(parts["design"]["median"], table(records, "design", **where), np.median)
        assert parts["floor"] + sum(parts[term]["mean"] for term in TERMS) == pytest.approx(
            errors.mean()
        )
        at = [
            np.mean([1 - comb(3 - int(count), k) / comb(3, k) for count in passes.sum(axis=1)])
            for k in (1, 2, 3)
        ]
        assert cell["pass_at"] == pytest.approx(at) and 0 < at[0] < at[2]

    def pooled(name):
        return (
            sum(
                table(records, "error", scientist=name, sensor=sensor)
                for sensor in ("oracle", POOR)
            )
            / 2
        )

    (difference,) = report["differences"]
    assert_agrees(difference["mean"], pooled("idle") - pooled("reference"), np.mean)
    assert [
        (own["scientist"], own["told_form"], own["within_noise_of"])
        for own in report["leaderboard"]
    ] == [("reference", True, []), ("idle", False, [])]


def test_each_hypothesis_gets_one_of_four_answers_and_stand_ins_are_kept_out(shell):
    noisy = "scientist = 'reference', sensor = 'noisy_oracle'"
    rules = {
        "confirmed": f"of = {{ {noisy} }}, minus = {{ sensor = 'oracle' }}, above = 0",
        "refuted": f"of = {{ {noisy} }}, over = {{ scientist = 'idle' }}, above = 0.5",
        "undecided": f"of = {{ {noisy}, measure = 'coverage' }}, above = 0.79, below = 0.81",
        "not_run": "of = { sensor = 'sam' }, below = 1",
        "stand_in": "of = { sensor = 'sam_synthetic', scientist = 'reference', measure = 'spearman' }, outside = [0, 0]",
    }
    claims = "".join(
        f"[[hypotheses]]\nname = '{name}'\nrules = [{{ {rule} }}]\n" for name, rule in rules.items()
    )
    write(shell, claims, sensors=["oracle", "noisy_oracle", "sam_synthetic"], cameras=[1, 2])
    report = study(shell, "--key k")
    assert [own["answer"] for own in report["hypotheses"]] == [*list(rules)[:4], "not_run"]
    assert "`not_run` names a cell" in shell.stderr
    assert (report["planned"], report["left_out"], len(report["cells"])) == (64, 32, 4)
    (full,) = shell.json("report out --stand-ins")
    assert (
        full["hypotheses"][4]["answer"] == "confirmed"
        and full["hypotheses"][4]["rules"][0]["estimate"]["high"] < 0
    )
    assert [cell["stand_in"] for cell in full["cells"]].count(True) == 4


def test_a_rule_averages_the_repeats_of_a_world_before_it_compares(shell):
    own = f"scientist = 'reference', sensor = '{POOR}'"
    rules = [
        f"of = {{ sensor = 'oracle', scientist = 'reference', measure = 'pass' }}, over = {{ sensor = '{POOR}' }}, above = 9",
        f"of = {{ {own} }}, over = {{ scientist = 'idle' }}, below = 1",
        "of = { scientist = 'reference', measure = 'tax' }, above = 0",
    ]
    claim = (
        "[[hypotheses]]\nname = 'H'\nrules = [" + ", ".join(f"{{ {rule} }}" for rule in rules) + "]"
    )
    write(shell, claim, universes=["orbit"], sensors=["oracle", POOR], repeats=3, decompose=False)
    (verdict,), records = study(shell, "--key k")["hypotheses"], rows(shell)
    passes, errors, tax = (
        table(records, key, scientist="reference", sensor=POOR) for key in ("pass", "error", "tax")
    )
    idle = table(records, "error", scientist="idle", sensor=POOR)
    expected = [
        1 / passes.mean(),
        np.median(errors.mean(axis=1) / idle.mean(axis=1)),
        np.median(tax.mean(axis=1)),
    ]
    assert [rule["estimate"]["value"] for rule in verdict["rules"]] == pytest.approx(expected)
    assert 0 in passes and verdict["answer"] == "refuted"

    path = shell.folder / "out/shards/0-of-1/rows.ndjson"
    path.write_text(path.read_text().replace('"pass":false', '"pass":true'))
    shell.run("report out", code=1)
    assert "not those that it was closed with" in shell.stderr


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.tags, self.links, self.text = set(), [], ""
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.links += [
            value for name, value in attributes if name in ("src", "href") or name.startswith("on")
        ]

    def handle_data(self, data):
        self.text += data


def test_crashing_never_helps_and_a_scientists_text_stays_text(shell):
    steady = plugin(shell, "=<i>own", "scientist", FITTER).removeprefix("./")
    crasher = f"{steady}:crash=true"
    write(shell, sensors=["noisy_oracle"], scientists=[crasher, steady, f"{steady}:crash=false"])
    report = study(shell, "--key k")
    *twins, last = report["leaderboard"]
    assert (last["scientist"], last["rank"]) == (crasher, 3) and 0 < last["forfeit"] < 8
    assert (
        last["pass"] <= 1 - last["forfeit"] / 8
        and last["mean_error"]["value"] > last["forfeit"] / 8
    )
    assert [own["rank"] for own in twins] == [1, 1] and twins[1]["scientist"] in twins[0][
        "within_noise_of"
    ]

    records = rows(shell)
    assert all(row["scientist"].startswith("'=<i>") for row in records)
    crashed, sealed = (
        next(row for row in records if row["outcome"] == outcome)
        for outcome in ("forfeit", "graded")
    )
    assert ";'@cmd" in crashed["reason"]
    for row, words in [
        (crashed, "<script>alert(1)</script>"),
        (sealed, "<img src=x onerror=alert(1)>"),
    ]:
        shell.run(f"report out --html page.html --episode {row['episode']}")
        page = Page((shell.folder / "page.html").read_text())
        assert not page.tags & {"script", "img", "i"} and page.links == ["data:,"]
        assert words in page.text and crasher in page.text and "svg" in page.tags
