"""Sandboxed agents that bring their own SDK."""

import shutil
from pathlib import Path

import pytest
from conftest import ROOT
from provider import CUT, KEY, error

MANIFEST = """
name = "prober"
kind = "scientist"
version = "1"
capabilities = ["chat"]
python = "sdk_clients.py"
requirements = ["openai==3.77.0", "anthropic==2.25.0"]
"""
RAW_AGENT = """
import json, os, sys, urllib.request
def say(**message): print(json.dumps({"version": 1} | message), flush=True)
input(); say(ok="done"); input()
body = json.dumps({"model": "spark", "messages": [{"role": "user", "content": "hi"}]}).encode()
key = {"Authorization": "Bearer " + os.environ["OPENAI_API_KEY"]}
urllib.request.urlopen(urllib.request.Request(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body, key))
say(ok="done")
"""


@pytest.fixture
def probe(shell, provider):
    (shell.folder / "prober").mkdir()
    (shell.folder / "prober/plugin.toml").write_text(MANIFEST)
    shutil.copy(Path(__file__).with_name("sdk_clients.py"), shell.folder / "prober")
    provider.model = lambda request: {"content": "hello"}
    return lambda options, more="", code=0: shell.play(f"./prober:{options}", more, code)


def notes(shell, result):
    return {note["label"]: note["value"] for note in shell.payloads(result, "note")}


def test_the_example_agent_passes(shell, provider):
    (result,) = shell.play(ROOT / "plugins/scientists/openai_agent")
    assert result["pass"] and result["plugins"]["scientist"]["confined"]
    assert result["usage"]["calls"] == 3 and not provider.refusals


def test_each_api_is_passed_costed_recorded_and_replayed(shell, provider, probe):
    provider.trouble = lambda number, _: {
        1: CUT,
        4: CUT,
        6: error(529, "busy", after=0),
        8: CUT,
    }.get(number)
    (result,) = probe("what=apis")
    assert list(notes(shell, result).values()) == ["hello"] * 7 and not provider.refusals
    exchanges = shell.payloads(result, "chat")
    assert [exchange["tries"] for exchange in exchanges[:6]] == [1, 2, 1, 2, 2, 2]
    assert all((e["tokens"]["input"], e["tokens"]["output"]) == (1000, 100) for e in exchanges)
    assert exchanges[2]["usd"] == pytest.approx((600 * 0.75 + 400 * 0.075 + 100 * 4.5) / 1e6)
    assert exchanges[5]["response"] == exchanges[4]["response"]
    # The same request, made twelve times, is bought twelve times.
    assert len(provider.answered) == len(exchanges) == 18
    assert result["usage"]["usd"] == pytest.approx(shell.spent())

    (again,) = probe("what=apis")
    assert notes(shell, again) == notes(shell, result) and len(provider.answered) == 18


def test_the_gate_is_the_only_way_out(shell, provider, probe):
    first, second = probe(f"what=escapes,port={provider.server_port}", "--seeds 0..2")
    found = notes(shell, first)
    assert found.pop("token") != notes(shell, second)["token"] and KEY not in found.pop(
        "environment"
    )
    assert {label: text.split(":")[0] for label, text in found.items()} == {
        "direct": "ConnectionRefusedError",
        "other route": "NotFoundError",
        "other token": "AuthenticationError",
    } | dict.fromkeys(list(found)[3:], "BadRequestError")
    assert "may train" in found["training tier"]
    assert not provider.requests and first["outcome"] == "forfeit"


def test_a_refusal_inside_a_stream_is_the_agents_own_failure(provider, probe):
    overflow = {"event": {"type": "error", "error": {"code": "context_length_exceeded"}}}
    provider.trouble = lambda _, request: overflow if request.get("stream") else None
    (result,) = probe("what=apis")
    assert result["outcome"] == "forfeit" and result["usage"]["unconfirmed_usd"] == 0


@pytest.mark.slow
def test_a_model_of_the_users_that_lacks_the_api_is_not_held_against_the_agent(shell, probe):
    (result,) = probe("what=endless,model=gemini-3.8-flash", code=2)
    assert result["outcome"] == "fault" and "`apis`" in shell.stderr


@pytest.mark.slow
def test_an_endless_agent_meets_the_cap_or_forfeits(shell, provider, probe):
    (capped,) = probe("what=endless", "--max-usd 0.1", code=1)
    assert capped["outcome"] == "fault" and 0 < shell.spent() <= 0.1
    (free,) = probe("what=endless,model=local/m")
    assert free["outcome"] == "forfeit" and free["usage"]["calls"] == 400


@pytest.mark.parametrize(("capabilities", "calls"), [("['chat']", 1), ("[]", 0)])
def test_any_program_gets_the_gate_if_it_asks(shell, provider, capabilities, calls):
    (shell.folder / "raw").mkdir()
    (shell.folder / "raw/agent.py").write_text(RAW_AGENT)
    (shell.folder / "raw/plugin.toml").write_text(
        "name = 'raw'\nkind = 'scientist'\nversion = '1'\ncommand = ['python3', './agent.py']\n"
        f"capabilities = {capabilities}"
    )
    assert shell.play("./raw")[0]["outcome"] == "forfeit" and len(provider.answered) == calls
