"""`sealab problem predictive_credit`, through the command line."""

import json
import re

import pytest
import scripted
from studies import plugin, study, write

PLAY = "run SLIDE --sensor noisy_oracle --key k"
BLUFFER = """
class Own(sealab.Scientist):
    def investigate(self, lab):
        lab.experiment(sealab.Experiment({"push": 150}, 3.0))
        # Its test's controls stand in for a coin, and say nothing of the law.
        coin = lab.questions()[0].trial.controls["push"] % 1
        law, words = "x'' = -k * x'; y'' = 0", "The track is sticky. <b>Clearly</b>."
        lab.seal(sealab.Seal(law=law, constants={"k": 0.2 + 0.2 * coin}, explanation=words))
"""
QUITTER = """
class Own(sealab.Scientist):
    def investigate(self, lab):
        pass
"""


def credit(shell, options="", code=0):
    results = shell.json(f"problem predictive_credit runs {options}", code)
    return results[0] if results else shell.stderr


def verdicts(result):
    return {group["scientist"]: group["verdict"] for group in result["groups"]}


@pytest.mark.slow
def test_the_discoverer_earns_credit_and_a_plausible_law_that_ignores_its_data_earns_none(shell):
    bluffer = plugin(shell, "own", "scientist", BLUFFER)
    for scientist, seeds in [
        ("discoverer", "0..12"),
        (bluffer, "0..12"),
        (plugin(shell, "quits", "scientist", QUITTER), "0..2"),
        ("reference", "0..3"),
    ]:
        shell.run(f"{PLAY} --scientist {scientist} --seeds {seeds}")
    shell.run("run orbit --sensor oracle --scientist reference")
    (shell.folder / "runs/cut.jsonl").write_text(
        next((shell.folder / "runs").glob("*.jsonl")).read_text()[:2000]
    )
    assert credit(shell, "--dry-run")["forecasts"] == 27 * 8

    result = credit(shell)
    assert verdicts(result) == {
        "discoverer": "credit",
        "unruly": "no_credit",
        "reference": "insensitive",
    }
    assert result["pipeline_check"] and "check of the pipeline" in result["summary"]
    assert sorted(
        (own["scientist"], own["episodes"], own["reason"][:9]) for own in result["left_out"]
    ) == [("", 1, "a fault, "), ("reference", 1, "no other "), ("unruly", 2, "forfeited")]
    description, matched, _, control = result["groups"][0]["arms"]
    assert control["error"]["value"] < 0.1 * description["error"]["value"]
    assert description["drift"] > 0 == matched["drift"] and 0.5 < description["coverage"] < 1

    entries = [
        json.loads(line) for line in (shell.folder / result["ledger"]).read_text().splitlines()
    ]
    assert [entry["kind"] for entry in entries[:3]] == ["problem", "prediction", "retest"]
    assert all(own != donor for own, donor in entries[1]["payload"]["value"]["episodes_and_donors"])
    again = credit(shell)
    assert again["groups"] == result["groups"] and again["ledger"] == result["ledger"]
    # A fit and eight forecasts each, less the controls that are `reference`'s own law.
    assert len(shell.payloads(again, "retest")) == 27 * 9 - 3 * 2
    (shell.folder / "runs/cut.jsonl").unlink()
    shell.run("verify runs")


def test_a_model_forecasts_a_studys_episodes_under_a_cap_and_an_unusable_reply_stays_in_the_count(
    shell, provider
):
    def model(request):
        """Believes a law that it is told, and rambles without one."""
        said = "\n".join(message["content"] or "" for message in request["messages"])
        told = re.search(r"stickiness = ([\d.]+)", said)
        assert "experiments_left" not in said
        is_sealing = told and "response_format" in request
        return {"content": json.dumps(scripted.seal_of(float(told[1]))) if is_sealing else "Hmm."}

    provider.model = model
    write(shell, sensors=["noisy_oracle"], scientists=["reference"], seeds=6)
    study(shell, "--key k", out="runs")
    asked = "--forecaster llm:model=spark,max_tokens=200 --calls 1"
    assert credit(shell, f"{asked} --dry-run")["usd"] > 0 and not provider.requests
    assert "spending cap" in credit(shell, f"{asked} --max-usd 0.03", code=1)
    result = credit(shell, asked)
    (group,) = result["groups"]
    assert (group["verdict"], result["pipeline_check"]) == ("credit", False)
    assert [(arm["episodes"], arm["fallbacks"]) for arm in group["arms"]] == [
        (6, 6),
        (6, 0),
        (6, 0),
        (6, 0),
    ]
    assert group["arms"][0]["error"]["value"] < 1 and result["usd"] == pytest.approx(shell.spent())


def test_a_problem_reads_and_spends_only_on_what_its_user_named(shell):
    code = """
class Own(sealab.Problem):
    def solve(self, arguments, notebook):
        said = []
        for attempt in (lambda: notebook.table("t.csv"), lambda: notebook.archive("runs"), lambda: notebook.quote("llm:model=spark").usd):
            try: said.append(repr(attempt()))
            except sealab.Invalid as error: said.append(error.message)
        earlier = len(notebook.resume().records)
        notebook.record("run", earlier)
        chart = sealab.Chart("<i>", ("x", "y"), [sealab.Trace("t", [0, 1], np.array([2.0, 3.0]))])
        return sealab.Findings("", {"said": said, "earlier": earlier}, charts=[chart])
"""
    own = plugin(shell, "own", "problem", code, "capabilities = ['episodes']")
    (shell.folder / "t.csv").write_text("1.5,2.5\n3.5,4.5\n")
    shell.run(f"{PLAY} --scientist idle")
    (first,) = shell.json(f"problem {own}")
    (second,) = shell.json(f"problem {own} t.csv runs --with=llm:model=spark --html own.html")
    assert all("none of its arguments" in said for said in first["said"])
    assert (
        "3.5" in second["said"][0] and "idle" in second["said"][1] and float(second["said"][2]) > 0
    )
    assert (first["earlier"], second["earlier"]) == (0, 1)
    assert "&lt;i&gt;" in (shell.folder / "own.html").read_text()
