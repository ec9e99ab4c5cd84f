"""`sealab serve` over plain HTTP: the Python client, NeMo Gym's routes, and who may come in."""

import json
import os
import subprocess
import sys
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest
from conftest import ROOT
from scripted import EXPERIMENT, seal_from
from sealab import Failed, Invalid
from sealab.client import Client

SERVER = "serve SLIDE --sensor noisy_oracle --no-python"
TOKEN = "a-token-that-is-long-enough"


class Trainer:
    def __init__(self, url):
        self.address, self.cookie = urlsplit(url).netloc, {}

    def send(self, route, body=None, **headers):
        connection = HTTPConnection(self.address, timeout=30)
        headers = {"Content-Type": "application/json"} | self.cookie | headers
        text = None if body is None else json.dumps(body)
        connection.request("GET" if body is None else "POST", route, text, headers)
        response = connection.getresponse()
        cookie = response.getheader("Set-Cookie")
        self.cookie = {"Cookie": "other=1; " + cookie.split(";")[0]} if cookie else {}
        self.status, answer = response.status, response.read().decode()
        connection.close()
        return answer

    def post(self, route, body):
        return json.loads(self.send(route, body))


def test_the_client_is_paid_once_and_a_seed_is_a_world(shell):
    client, readings = Client(shell.serve(SERVER)), []
    # Inspect AI refuses an argument that has no description.
    fields = [field for tool in client.tools() for field in tool.parameters["properties"].values()]
    assert fields and all(field["description"] for field in fields)
    with pytest.raises(Invalid, match="reset"):
        client.step("get_questions")
    for seed in (3, 4, 3):
        assert client.reset(seed)["observe"] == ["x", "y"]
        readings.append(client.step("run_experiment", EXPERIMENT).result)
    assert readings[0] == readings[2] != readings[1]
    assert (
        "constants[0].value"
        in client.step("seal", {"constants": [{"name": "k", "value": "1"}]}).text
    )
    sealed, again = (client.step("seal", seal_from(readings[2])) for _ in range(2))
    assert sealed.done and sealed.reward == sealed.result["reward"] > 0.95
    assert again.done and again.reward == 0 and "over" in again.error
    assert shell.outcomes() == ["forfeit", "forfeit", "graded"]


def test_a_static_universe_takes_settings(shell):
    client = Client(shell.serve("serve attraction --no-python"))
    controls = client.reset(0)["controls"]
    settings = {name: [control["min"], control["max"]] for name, control in controls.items()}
    ((name, column),) = (
        client.step("run_experiment", {"settings": settings}).result["values"].items()
    )
    questions = client.step("get_questions").result["questions"]
    answer = {name: {"point": [column[0]] * 6, "low": [], "high": []}}
    assert (
        client.step("seal", {"forecast": [answer] * len(questions)}).result["outcome"] == "graded"
    )


@pytest.mark.slow
def test_the_rl_example_learns_that_there_is_drag(shell):
    url = shell.serve("serve projectile --sensor noisy_oracle --assist --no-python --key ci")
    shell.children[-1].stdout.close()
    environment = os.environ | {"PYTHONPATH": str(ROOT / "sdk/python/src")}
    command = [sys.executable, ROOT / "sdk/python/examples/rl_loop.py", url]
    lines = subprocess.check_output(command, env=environment, text=True).splitlines()
    assert int(lines[0].split("%")[0]) < 15 and len(lines) == 3


def test_nemo_gym_rollouts_are_echoed_and_paid_once(shell):
    trainer = Trainer(shell.serve(SERVER))
    rows = [json.loads(line) for line in trainer.send("/dataset.jsonl?first=5&rows=2").splitlines()]
    assert [row["seed"] for row in rows] == [5, 6]
    rollout = rows[0] | {"response": {"output": []}, "reward": 99}
    assert trainer.post("/seed_session", rows[0]) == {}
    assert "cannot be 0" in trainer.post("/run_experiment", {"controls": {"push": 0}})["error"]
    trainer.post("/seal", seal_from(trainer.post("/run_experiment", EXPERIMENT)))
    paid, again = trainer.post("/verify", rollout), trainer.post("/verify", rollout)
    assert (
        0.95 < paid["reward"] <= 1
        and not paid["mask_sample"]
        and paid["response"] == {"output": []}
    )
    lost = Trainer(f"http://{trainer.address}").post("/verify", rollout)
    assert again["reward"] == lost["reward"] == 0 and lost["mask_sample"]

    named = {"resources_session_id": "one", "task_data": {"seed": 5}}
    assert [trainer.post("/seed_session", named) for _ in range(2)] == [
        {"resources_session_id": "one"}
    ] * 2
    unsealed = trainer.post("/verify", rollout)
    assert unsealed["reward"] == 0 and not unsealed["mask_sample"]
    metrics = trainer.post("/aggregate_metrics", {"verify_responses": [paid, lost, unsealed]})
    assert metrics["key_metrics"]["mean/pass"] == 0.5
    trainer.post("/seed_session", named)
    trainer.post("/close_session", named)
    assert shell.outcomes() == ["forfeit", "forfeit", "graded"]


@pytest.mark.parametrize("route", ["/verify", "/close_session", "/seed_session", "/reset"])
def test_a_model_gains_nothing_by_calling_a_route_of_its_trainer(shell, route):
    trainer = Trainer(shell.serve(SERVER))
    trainer.post("/seed_session", {"seed": 5})
    trainer.post(route, {"seed": 0})
    if "times" in (readings := trainer.post("/run_experiment", EXPERIMENT)):
        assert trainer.post("/seal", seal_from(readings))["pass"]
    trainer.send("/no/such/tool", {})
    verdict = trainer.post("/verify", {"seed": 5})
    assert (verdict["reward"], verdict["mask_sample"]) == (0, False)


def test_an_abandoned_episode_expires_as_a_forfeit_and_frees_its_place(shell):
    url = shell.serve(f"{SERVER} --time-limit 2 --max-open 1")
    trainer = Trainer(url)
    trainer.post("/seed_session", {})
    with pytest.raises(Failed, match="too many"):
        Client(url).reset()
    assert "forfeit" in shell.children[-1].stdout.readline()
    verdict = trainer.post("/verify", {})
    assert (verdict["reward"], verdict["outcome"], verdict["mask_sample"]) == (0, "forfeit", False)
    Client(url).reset()


def test_stopping_the_server_is_no_fault_of_the_agent(shell):
    Client(shell.serve(SERVER)).reset()
    shell.stop()
    assert shell.outcomes() == ["fault"]


def test_no_route_reads_a_stored_run(shell):
    (stored,) = shell.play("idle")
    trainer = Trainer(shell.serve(SERVER))
    trainer.post("/seed_session", {})
    for route in [
        "/runs",
        f"/{stored['ledger']}",
        f"/../{stored['ledger']}",
        "/reveal",
        "/true_form",
    ]:
        assert (
            "syrupy" not in trainer.send(route, {}) + trainer.send(route) and trainer.status == 404
        )
    agents = Trainer(shell.serve("mcp SLIDE --http"))
    for route in ["/reset", "/seed_session", "/ws"]:
        assert not agents.send(route, {"seed": 1}) and agents.status == 404


def test_pages_and_strangers_are_kept_out(shell):
    trainer = Trainer(shell.serve(SERVER))
    assert trainer.address.startswith("127.0.0.1:")
    for headers, status in [
        ({"Host": "localhost:1"}, 200),
        ({"Origin": f"http://{trainer.address}"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Origin": "http://localhost:3000"}, 403),
        ({"Origin": "null"}, 403),
    ]:
        for route in ["/reset", "/mcp"]:
            trainer.send(route, {}, **headers)
            assert trainer.status == status, headers
    assert not shell.run(f"{SERVER} --host 0.0.0.0", 2) and "SEALAB_TOKEN" in shell.stderr

    shell.environment["SEALAB_TOKEN"] = TOKEN
    url = shell.serve(SERVER)
    with pytest.raises(Invalid, match="token"):
        Client(url, token=TOKEN + "x").reset()
    assert Client(url, token=TOKEN).reset()
