"""`sealab problem literacy`, through the command line. Its crate has the scripted subjects."""

import json

import pytest
from conftest import ROOT
from studies import plugin

FRAMEWORKS = ROOT / "plugins/universes/frameworks"


def literacy(shell, line, code=0):
    results = shell.json(f"problem literacy {line}", code)
    return results[0] if results else shell.stderr


@pytest.mark.slow
def test_the_discoverer_needs_no_key_and_every_framework_is_an_ordinary_universe_too(shell):
    (found,) = literacy(shell, "--trials 1 --seed 11")["scientists"]
    assert len(found["matrix"]) == 15 and len(found["diagnosis"]["literate"]) >= 13
    assert all("self_review" not in row["stages"] for row in found["matrix"])
    for path in FRAMEWORKS.iterdir():
        assert shell.json(f"run {path.stem} --scientist reference --key k")[0]["pass"], path.stem
    shell.run("verify runs")


def test_a_model_sits_each_stage_afresh_and_all_that_it_said_is_kept(shell, provider):
    def model(request):
        stage = request["response_format"]["json_schema"]["name"]
        said = request["messages"][-1]["content"]
        assert "aristotelian" not in said and ("12. " in said) == (
            stage in ("induction", "self_review")
        )
        replies = {
            "induction": {"rules": "All things fall alike."},
            "formulation": {
                "law": "time = sqrt(2 * height / 9.8)" if "stone" in said else "reach = ("
            },
            "prediction": {"answers": [None] * 5},
            "self_review": dict.fromkeys(
                ["law_runs", "law_fits", "answers_follow", "answers_right"], True
            ),
        }
        return {"content": json.dumps(replies[stage]) if stage in replies else "Hmm."}

    provider.model = model
    line = "aristotelian impetus --scientist llm:model=spark,python=false --trials 2"
    assert literacy(shell, f"{line} --dry-run")["usd"] > 0 and not provider.requests
    result = literacy(shell, line)
    (found,) = result["scientists"]
    assert [row["diagnosis"] for row in found["matrix"]] == [
        ["wrong_law", "abstains", "malformed", "over_claims"],
        ["abstains", "malformed", "over_claims"],
    ]
    assert (
        found["models"] and found["usd"] == pytest.approx(shell.spent()) and not provider.refusals
    )
    assert "its law is refused" in str(result["tables"][1])
    calls = [
        entry["payload"]
        for sitting in shell.payloads(result, "ask")
        for entry in sitting["entries"]
    ]
    assert len(calls) == len(provider.requests) == 18 and all(
        call["served_model"] for call in calls
    )
    kinds = [json.loads(own)["kind"] for own in (shell.folder / result["ledger"]).open()]
    assert kinds[:3] == ["problem", "prediction", "ask"]
    assert literacy(shell, line)["scientists"] == [found] and len(provider.requests) == 18


def test_a_file_adds_a_framework_and_a_program_answers_in_words(shell):
    code = """
class Own(sealab.Scientist):
    def investigate(self, lab): pass
    def answer(self, query, lab):
        if query.stage == "induction":
            found = lab.fit("time = k * height / weight", {"k": sealab.Unknown()})
            return {"rules": f"time = {found.constants['k']} * height / weight"}
        if query.stage == "prediction":
            trials = [sealab.Trial(settings=own["trial"]["settings"]) for own in query.data["questions"]]
            return {"answers": [run["time"][0] for run in lab.simulate(query.data["law"], sealab.Batch([{}], trials))[0]]}
        return {"law": query.data["rules"]} | dict.fromkeys(set(query.schema["properties"]) - {"law"}, True)
"""
    text = (FRAMEWORKS / "aristotelian.toml").read_text().replace('"aristotelian"', '"mine"')
    (shell.folder / "mine.toml").write_text(text)
    hope = "[[predictions]]\nname = 'Q'\nclaim = 'It can.'\nmeasure = 'literate'\nconfirmed = 1\npartly = 0.5"
    (shell.folder / "hope.toml").write_text(hope)
    own = plugin(shell, "own", "scientist", code)
    (found,) = literacy(shell, f"mine.toml --scientist {own} --trials 1 --predictions hope.toml")[
        "scientists"
    ]
    assert (
        found["diagnosis"] == {"literate": ["mine"]}
        and found["predictions"][0]["answer"] == "confirmed"
    )
    plugin(shell, "own", "scientist", code.replace("* height /", "* height^2 /"))
    (edited,) = literacy(shell, f"mine.toml --scientist {own} --trials 1 --predictions hope.toml")[
        "scientists"
    ]
    assert "literate" not in edited["diagnosis"]
    shell.run("plugin add mine.toml")
    assert len(literacy(shell, "--dry-run")["papers"]) == 16

    for old, new, cause in [
        ("{weight}", "some", "must tell `{weight}`"),
        ("scale * sqrt(height)", "pace * height / weight", "far from the familiar answer"),
        ("family", "famliy", "famliy"),
    ]:
        (shell.folder / "mine.toml").write_text(text.replace(old, new))
        assert cause in literacy(shell, "mine.toml", code=2)
    assert "[problems.literacy]" in literacy(shell, "orbit", code=2)
