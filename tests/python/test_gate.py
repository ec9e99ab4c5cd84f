"""The cache, the retries, the caps and the keys."""

import json
import signal
import threading

import pytest
import scripted
from provider import CUT, DROPPED, KEY, error

QUICK = "llm:python=false,assist=true"
CALLS = 5


def at(failures):
    return lambda number, request: failures.get(number)


def test_a_finished_episode_replays_offline_for_nothing_and_repeats_are_bought_anew(
    shell, provider
):
    (first,) = shell.play("llm")
    spent = shell.spent()
    shell.environment["MODEL_API_KEY"] = ""
    (again,) = shell.play("llm")
    assert len(provider.requests) == CALLS and shell.spent() == spent
    assert (again["law"], again["usage"]) == (first["law"], first["usage"] | {"replayed": CALLS})

    shell.environment["MODEL_API_KEY"] = KEY
    (repeat,), (other_world,) = shell.play("llm", "--repeat 1"), shell.play("llm", "--seed 1")
    assert repeat["usage"]["replayed"] == other_world["usage"]["replayed"] == 0
    assert repeat["true_law"] == first["true_law"] and repeat["law"] != first["law"]
    assert shell.outcomes() == ["graded"] * 4


def test_brief_trouble_is_retried_after_the_pause_that_was_asked_for(shell, provider):
    busy = error(503, "busy", after=0)
    provider.trouble = at({0: error(429, "slow down", after=2), 2: busy, 4: CUT, 6: DROPPED})
    (result,) = shell.play(QUICK)
    assert result["pass"] and provider.times[1] - provider.times[0] >= 2
    assert [exchange["tries"] for exchange in shell.payloads(result, "chat")] == [2, 2, 2, 2, 1]
    # A cut stream may have been billed in full.
    assert "worst case" in shell.stderr
    (meta,) = shell.json("spend")
    assert result["usage"]["unconfirmed_usd"] == pytest.approx(meta["unconfirmed_usd"])
    assert meta["unconfirmed_usd"] > 2 * 16_000 * 4.25e-6
    assert meta["usd"] == pytest.approx(meta["unconfirmed_usd"] + CALLS * 1675e-6)


def test_an_outage_is_a_fault_and_never_a_score(shell, provider):
    provider.trouble = at(dict.fromkeys(range(6), error(500, "down", after=0)))
    fault, graded = shell.play(QUICK, "--seeds 0..2 --jobs 1", code=1)
    assert fault["outcome"] == "fault" and "error" not in fault and graded["pass"]


@pytest.mark.parametrize(
    "refusal",
    [
        error(429, "no more", "insufficient_quota"),
        error(429, "tomorrow", after=86_400),
        error(429, "still too fast", after=0),
        error(402, "pay up"),
        error(400, "Your credit balance is too low"),
    ],
)
def test_an_exhausted_quota_stops_the_run_and_it_resumes(shell, provider, refusal):
    provider.trouble = lambda number, request: number >= CALLS + 2 and refusal
    summary = shell.run(f"run SLIDE --sensor oracle --scientist {QUICK} --seeds 0..4 --jobs 1", 1)
    assert "4 episodes: 1 graded, 0 forfeit, 1 fault, 2 not begun" in summary
    assert "quota" in shell.stderr and "run this again" in shell.stderr

    provider.trouble = at({})
    results = shell.json(f"run SLIDE --sensor oracle --scientist {QUICK} --seeds 0..4")
    assert [result["usage"]["replayed"] for result in results] == [CALLS, 2, 0, 0]
    assert len(provider.answered) == 4 * CALLS


def test_a_run_that_is_killed_twice_buys_nothing_twice_and_counts_it_all(shell, provider):
    for fatal, how in [(2, signal.SIGKILL), (4, signal.SIGINT), (7, None)]:
        reached, killed = threading.Event(), threading.Event()

        def trouble(number, request, fatal=fatal, reached=reached, killed=killed):
            if number == fatal:
                reached.set()
                killed.wait(30)
                return CUT

        provider.trouble = trouble
        child = shell.start(f"run SLIDE --sensor noisy_oracle --scientist {QUICK} --json")
        if how:
            assert reached.wait(30)
            child.send_signal(how)
        stdout, _ = child.communicate(timeout=30)
        killed.set()
    usage = json.loads(stdout)["usage"]
    assert len(provider.answered) == usage["calls"] == CALLS and usage["replayed"] == 3
    assert usage["input_tokens"] == CALLS * 1000
    assert shell.json("spend")[0]["unconfirmed_usd"] > 0


def test_a_crash_after_the_seal_needs_no_further_call(shell, provider):
    (result,) = shell.play(QUICK)
    ledger = shell.folder / result["ledger"]
    ledger.write_text("".join(ledger.read_text().splitlines(keepends=True)[:-3]))
    assert shell.play(QUICK)[0]["error"] == result["error"] and len(provider.requests) == CALLS


def test_sixteen_episodes_at_once_never_overshoot_the_runs_cap(shell, provider):
    provider.delay, provider.output_tokens = 0.3, 16_000
    results = shell.play(QUICK, "--seeds 0..16 --jobs 16 --max-usd 2", code=1)
    billed = len(provider.answered) * (1000 * 1.25 + 16_000 * 4.25) / 1e6
    assert provider.most_busy == 16 and "--max-usd" in shell.stderr
    assert 1.8 < billed <= 2 and billed == pytest.approx(shell.spent())
    assert {result["outcome"] for result in results} == {"fault"}


def test_calls_wait_for_room_while_the_cap_is_only_reserved(shell, provider):
    provider.delay = 0.02
    results = shell.play(QUICK, "--seeds 0..16 --jobs 16 --max-usd 0.4")
    assert all(result["pass"] for result in results) and provider.most_busy <= 5


def test_processes_share_a_providers_cap(shell, provider):
    shell.configure("providers.meta.cap = 1")
    provider.delay, provider.output_tokens = 0.1, 16_000
    line = f"run SLIDE --sensor oracle --scientist {QUICK} --jobs 4 --seeds 0..4 --repeat"
    for child in [shell.start(f"{line} {repeat}") for repeat in range(4)]:
        assert "[providers.meta]" in child.communicate(timeout=60)[1]
    assert 0.5 < len(provider.answered) * (1000 * 1.25 + 16_000 * 4.25) / 1e6 <= 1


def test_a_provider_that_ignores_the_limit_stops_the_run(shell, provider):
    provider.output_tokens = 100_000
    assert shell.play(QUICK, code=1)[0]["outcome"] == "fault" and len(provider.requests) == 1
    assert "no cap can hold" in shell.stderr and shell.spent() > 0.4


@pytest.mark.parametrize(
    ("option", "cause"),
    [("model=openai/gpt-99", "no known price"), ("reviewer=wondre", "did you mean `wonder`")],
)
def test_an_unknown_or_unpriced_model_is_refused_before_any_episode(shell, provider, option, cause):
    assert not shell.play(f"llm:{option}", code=2) and cause in shell.stderr
    assert not provider.requests and not (shell.folder / "runs").exists()


def test_a_reviewer_without_a_key_is_found_before_anything_is_bought(shell, provider):
    shell.environment["OPENAI_API_KEY"] = ""
    shell.play(f"{QUICK},reviewer=gpt-5.4-mini", code=2)
    assert "OPENAI_API_KEY" in shell.stderr and not provider.requests


def test_a_refusal_is_the_models_failure_only_if_its_own_words_caused_it(shell, provider):
    (result,) = shell.play(f"{QUICK},model=claude-opus-5-6,temperature=0", code=1)
    assert result["outcome"] == "fault" and "temperature" in shell.stderr
    provider.trouble = at({2: error(400, "maximum context length exceeded")})
    assert shell.play(QUICK)[0]["outcome"] == "forfeit"


def test_keys_come_from_dotenv_and_are_written_nowhere(shell, provider):
    shell.environment["MODEL_API_KEY"] = ""
    shell.play(QUICK, code=2)
    assert "set MODEL_API_KEY" in shell.stderr and not provider.requests

    (shell.folder / ".env").write_text("MODEL_API_KEY=sk-a-secret-that-is-wrong\n")
    printed = shell.run(f"run SLIDE --scientist {QUICK}", 1) + shell.stderr
    assert "refused the key" in printed
    (shell.folder / ".env").write_bytes(f'\ufeffexport MODEL_API_KEY="{KEY}"\r\n'.encode())
    echoes = [{"content": KEY}]
    provider.model = lambda request: echoes.pop() if echoes else scripted.model(request)
    provider.trouble = at({3: error(400, f"context of {KEY} is too long")})
    for line in [f"run SLIDE --sensor oracle --scientist {QUICK}", "spend", "models"]:
        printed += shell.run(line) + shell.stderr
    files = [*shell.folder.glob("runs/*"), *shell.folder.glob("home/replies/*/*")]
    written = "".join(file.read_text() for file in [*files, shell.folder / "home/spend.jsonl"])
    assert "[key]" in written and "a-secret" not in written + printed


def test_doctor_checks_a_live_model(shell, provider):
    provider.model = scripted.patient
    assert [check["ok"] for check in shell.json("doctor --live gemini-3.8-flash")] == [True] * 3
    provider.model = lambda request: {"content": "five"}
    checks = shell.json("doctor --live gemini-3.8-flash", code=1)
    assert [check["ok"] for check in checks] == [True, False, False]
    assert shell.spent() < 0.01 and not provider.refusals
