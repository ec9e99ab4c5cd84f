"""The `llm` scientist, and the Python that it is given."""

import hashlib
import json

import pytest
import scripted
from conftest import ROOT
from provider import KEY
from scripted import EXPERIMENT, calls

QUICK = "llm:python=false,assist=true"


def then(provider, *replies):
    """The model gives these replies first, and then behaves."""
    waiting = list(replies)
    provider.model = lambda request: waiting.pop(0) if waiting else scripted.model(request)


def test_a_model_that_computes_in_the_sandbox_passes_from_a_relative_folder(shell, provider):
    (result,) = shell.play("llm", "--out results/here")
    assert result["pass"] and result["ledger"].startswith("results/here/")
    (script,) = shell.payloads(result, "python")
    assert script["code"] == scripted.CODE and "} 6 " in script["output"]
    assert shell.json("verify results")[0]["ok"] and not provider.refusals

    offered = [[tool["function"]["name"] for tool in r.get("tools", [])] for r in provider.requests]
    assert offered == [["run_experiment", "run_python"]] * 2 + [["run_python"]] * 2 + [[]]
    assert provider.requests[-1]["response_format"]["json_schema"]["strict"]


def test_the_ledger_holds_the_prompts_the_settings_and_the_whole_transcript(shell, provider):
    (result,) = shell.play(f"{QUICK},effort=low,temperature=0.5,max_tokens=900")
    hashes = shell.payloads(result, "note")[0]["value"]
    for file in (ROOT / "plugins/scientists/llm/src/prompts").iterdir():
        assert hashes[file.name] == hashlib.sha256(file.read_bytes()).hexdigest()

    messages, tools = [], []
    for exchange, sent in zip(shell.payloads(result, "chat"), provider.requests, strict=True):
        messages = messages[: exchange["kept"]] + exchange["messages"]
        tools = tools if exchange["tools"] is None else exchange["tools"]
        assert exchange["settings"] | {"messages": messages, "tools": tools} == {"tools": []} | sent
        assert exchange["served_model"] == "muse-spark-1.3-0101"
    assert (sent["reasoning_effort"], sent["temperature"]) == ("low", 0.5)
    assert sent["max_completion_tokens"] == 900


@pytest.mark.parametrize(
    ("model", "usd"),
    [
        ("spark", 1675),
        ("spark-contributor", 120),
        ("wonder", 6000),
        ("gpt-oss-120b", 150),
        ("gpt-5.4-mini", 1200),
        ("claude-sonnet-5-6", 3000),
        ("gemini-3.8-flash", 1125),
        ("local/any/model", 0),
    ],
)
def test_no_provider_refuses_it_and_each_is_costed(shell, provider, model, usd):
    (result,) = shell.play(f"{QUICK},model={model}")
    assert result["pass"] and not provider.refusals
    assert result["usage"]["usd"] == pytest.approx(5 * usd / 1e6) == shell.spent()


@pytest.mark.parametrize("model", ["spark", "gemini-3.8-flash", "local/m"])
def test_bad_calls_and_cut_off_replies_are_answered_and_the_episode_goes_on(shell, provider, model):
    then(
        provider,
        {"content": ""},
        calls(("run_experiment", '{"controls": {"push": '), ("no such tool!", "[]")),
        calls(("run_experiment", {"controls": {"push": 9000}}), ("seal", {})),
        calls(("run_experiment", '{"contr')) | {"finish_reason": "length"},
    )
    (result,) = shell.play(f"{QUICK},model={model}")
    assert result["pass"] and not provider.refusals
    reasons = [refusal["reason"] for refusal in shell.payloads(result, "refusal")]
    assert len(reasons) == 2 and "not JSON" in reasons[0] and "9000" in reasons[1]
    assert "cut off" in provider.requests[4]["messages"][-1]["content"]


@pytest.mark.parametrize(("failures", "outcome"), [(2, "graded"), (3, "forfeit")])
def test_prose_and_cut_off_seals_use_up_the_three_tries(shell, provider, failures, outcome):
    bad = [{"content": "It is drag."}, {"content": '{"law": "x', "finish_reason": "length"}] * 2
    bad = bad[:failures]

    def model(request):
        if "response_format" not in request:
            return scripted.model(request)
        fenced = f"Here it is:\n```json\n{scripted.model(request)['content']}\n```"
        return bad.pop(0) if bad else {"content": fenced}

    provider.model = model
    assert shell.play(QUICK)[0]["outcome"] == outcome and not provider.refusals
    assert shell.outcomes() == [outcome]


def test_a_model_that_never_stops_is_made_to_seal(shell, provider):
    def model(request):
        idle = json.dumps(scripted.seal_of(1e6))
        return calls(("simulate", {})) if "tools" in request else {"content": idle}

    provider.model = model
    (result,) = shell.play(f"{QUICK},steps=2")
    assert not result["pass"] and result["usage"]["calls"] <= 3 * 2 + 3


@pytest.mark.parametrize("revise", [True, False])
def test_a_reviewer_can_ask_for_one_revision(shell, provider, revise):
    verdict = {"content": json.dumps({"critique": "Check the drag.", "revise": revise})}
    provider.model = lambda r: verdict if "wonder" in r["model"] else scripted.model(r)
    (result,) = shell.play(f"{QUICK},reviewer=wonder")
    authors = ["wonder" in request["model"] for request in provider.requests]
    assert result["pass"] and authors == [False] * 5 + [True] + [False] * (2 if revise else 0)
    assert ("Check the drag." in json.dumps(provider.requests[-1])) == revise


def test_code_reaches_only_what_the_agent_was_shown(shell, provider):
    shell.play("idle")
    probe = f"""
import os, socket
print(sorted(name for name in globals() if not name.startswith("_")), len(experiments), questions)
print(os.path.exists({str(shell.folder / "runs")!r}), os.path.exists({str(shell.folder / "home")!r}))
print(dict(os.environ), open("/proc/1/environ").read(), open("/proc/self/mountinfo").read().count("runs"))
socket.create_connection(("127.0.0.1", {provider.server_port}), 2)
"""
    flood = "print('a' * 10**7, 'the end')"
    codes = [probe, flood, "import os; os.abort()", "x = bytearray(8 << 30)", "print(x)"]
    then(
        provider,
        calls(("run_experiment", EXPERIMENT), *(("run_python", {"code": c}) for c in codes)),
    )
    (result,) = shell.play("llm")
    seen, flooded, aborted, hungry, forgotten, _ = (
        s["output"] for s in shell.payloads(result, "python")
    )
    assert seen.startswith(
        "['brief', 'experiments', 'np', 'os', 'questions', 'socket'] 1 []\nFalse False"
    )
    assert "ConnectionRefusedError" in seen and KEY not in seen and "SEALAB_HOME" not in seen
    assert len(flooded) < 8100 and flooded.endswith("the end\n")
    assert "[stopped" in aborted and "MemoryError" in hungry and "NameError" in forgotten
    assert result["pass"]


def test_nothing_sent_to_a_model_tells_the_world(shell, provider):
    (result,) = shell.play("llm", "--seed 918273645 --key a-shared-key")
    (reveal,) = shell.payloads(result, "reveal")
    secrets = ["syrupy", "stickiness", "918273645", "a-shared-key", reveal["salt"]]
    secrets.append(repr(result["true_constants"]["stickiness"])[:9])
    assert not [secret for secret in secrets if secret in json.dumps(provider.requests)]
