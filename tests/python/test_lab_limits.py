"""What the web lab keeps back and what it refuses, over plain HTTP."""

import http.client
import json
import shutil
import socket
import threading
import time
from urllib.parse import urlencode, urlsplit

import pytest
import scripted
from conftest import SLIDE
from studies import study, write

WORLD = {"universe": "slide", "sensor": "noisy_oracle"}
PAID = WORLD | {"scientist": "llm", "scientist_options": "python=false,assist=true", "confirmed": 1}


class Lab:
    def __init__(self, shell, options=""):
        self.address = urlsplit(shell.serve(f"serve --no-python {options}")).netloc

    def ask(self, path, body=None, **headers):
        connection = http.client.HTTPConnection(self.address, timeout=60)
        if isinstance(body, dict):
            body, headers["Content-Type"] = urlencode(body), "application/x-www-form-urlencoded"
        connection.request("GET" if body is None else "POST", path, body, headers)
        reply = connection.getresponse()
        self.headers = reply.headers
        return reply.status, reply.read().decode(errors="replace")

    def start(self, path, fields):
        return json.loads(self.ask(path, fields)[1])["job"]

    def feed(self, job, until='"done":true'):
        version = ""
        while until not in (text := self.ask(f"/lab/jobs/{job}?version={version}")[1]):
            assert not json.loads(text)["done"], text
            version = json.loads(text)["version"]
        return text

    def about(self, name):
        """Each reply that a ledger's name can get."""
        query = urlencode({"path": name})
        routes = ["/runs/view", "/runs/ledger", "/lab/film"]
        return [self.ask(f"{route}?{query}") for route in routes] + [
            self.ask("/lab/verify", {"path": name})
        ]


@pytest.fixture
def lab(shell):
    shell.run(f"plugin add {SLIDE}")
    return Lab(shell)


@pytest.fixture
def gate(provider):
    """Until it is set, the model stalls on exact readings."""
    event = threading.Event()

    def model(request):
        assert "Exact values" not in str(request) or event.wait(60)
        return scripted.model(request)

    provider.model = model
    yield event
    event.set()


def test_nothing_of_the_law_is_served_before_both_seals_of_a_pair(shell, lab, gate):
    job = lab.start("/lab/run", PAID | {"pair": "on"})
    while not (
        ended := [
            path for path in (shell.folder / "runs").iterdir() if '"reveal"' in path.read_text()
        ]
    ):
        time.sleep(0.05)
    time.sleep(0.2)
    world = json.loads(ended[0].read_text().splitlines()[-1])["payload"]["world"]
    secrets = ["syrupy", "stickiness", f"{world['constants']['stickiness']:.5f}", "Sealed under"]

    replies = lab.about(ended[0].name)
    assert [status for status, _ in replies] == [409] * 4
    early = lab.ask(f"/lab/jobs/{job}")[1] + lab.ask("/runs")[1] + str(replies)
    assert "kept back" in early and not [
        secret for secret in [*secrets, ended[0].name] if secret in early
    ]
    gate.set()
    assert all(secret in lab.feed(job) for secret in secrets)
    assert ended[0].name in lab.ask("/runs")[1] and "syrupy" in lab.about(ended[0].name)[0][1]


def test_a_player_gets_no_film_but_its_sensors_and_no_world_of_its_choosing(shell, lab):
    jobs = [lab.start("/lab/play", WORLD | {"seed": 1}) for _ in range(2)]
    for job in jobs:
        lab.feed(job, "Your law")
        assert lab.ask(f"/lab/play/{job}/experiment", {"control-push": 150})[0] == 200
        assert lab.ask(f"/lab/film?job={job}&side=0&clip=0")[0] == 404
        assert "syrupy" not in lab.feed(job, "5 left")
        assert lab.ask(f"/lab/play/{job}/seal", {"law": scripted.LAW})[0] == 200
        assert "syrupy" in lab.feed(job) and lab.ask(f"/lab/play/{job}/fit", {})[0] == 409
    paths = (shell.folder / "runs").iterdir()
    assert (
        len(
            {
                json.loads(path.read_text().splitlines()[-1])["payload"]["world"]["seed"]
                for path in paths
            }
        )
        == 2
    )


def test_requests_name_no_file_outside_the_folder_and_no_plugin_by_path(shell, lab):
    (outside,) = shell.play("idle", "--out elsewhere")
    path, runs = shell.folder / outside["ledger"], shell.folder / "runs"
    (runs / "link.jsonl").symlink_to(path)
    (runs / "linked").symlink_to(path.parent)
    (runs / "notes.txt").write_text("private")
    write(shell, seeds=2)
    study(shell, "--lock", out="runs/open")
    study(shell, "--shard 1/2", out="runs/open")
    unrevealed = next(runs.glob("open/shards/**/*.jsonl")).relative_to(runs)
    for name in [
        path,
        f"../{outside['ledger']}",
        "link.jsonl",
        f"linked/{path.name}",
        "notes.txt",
        "open/key",
        unrevealed,
        "",
    ]:
        assert [status for status, _ in lab.about(name)] == [404] * 4, name
    assert "1 of 1" in lab.ask("/runs")[1]
    assert "syrupy" not in lab.ask("/runs/view?path=open/study.jsonl&episode=0")[1]
    shutil.copy(path, runs / "copy.jsonl")
    assert [status for status, _ in lab.about("copy.jsonl")] == [200, 200, 404, 200]

    for fields in [{"universe": SLIDE}, {"universe": "./home"}, {"scientist": str(shell.folder)}]:
        status, text = lab.ask("/lab/run", WORLD | {"scientist": "idle"} | fields)
        assert status == 400 and "Unknown" in text
    shell.run("simulate SLIDE --seconds 0.2 --video own.mp4")
    assert lab.ask("/lab/videos", (shell.folder / "own.mp4").read_bytes())[0] == 200
    playlist = (
        f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{shell.folder}/own.mp4\n#EXT-X-ENDLIST\n"
    )
    for disguised in [playlist, "ffconcat version 1.0\nfile video\n"]:
        assert lab.ask("/lab/videos", disguised)[0] == 400
    assert lab.ask("/lab/run", PAID, Origin="http://elsewhere.invalid")[0] == 403


def test_too_much_is_refused_at_once_and_stopping_ends_every_episode(shell, lab, gate):
    host, port = lab.address.split(":")
    with socket.create_connection((host, port)) as connection:
        connection.sendall(
            b"POST /lab/videos HTTP/1.1\r\nHost: localhost\r\nContent-Length: 500000001\r\n\r\n"
        )
        refusal = connection.recv(4096)
        assert b"413" in refusal and b"500 MB" in refusal
    assert lab.ask("/lab/run", {"universe": "x" * 70_000})[0] == 413

    jobs = [lab.start("/lab/run", PAID | {"sensor": "oracle"}) for _ in range(8)]
    for path in ("/lab/run", "/lab/videos"):
        status, text = lab.ask(path, PAID)
        assert status == 429 and "queue is full" in text
    lab.feed(jobs[-1], "Waiting")
    lab.ask(f"/lab/jobs/{jobs[-1]}/cancel", {})
    assert "Cancelled" in lab.feed(jobs[-1]) and lab.start("/lab/run", PAID)
    for job in [lab.start("/lab/play", WORLD) for _ in range(16)]:
        lab.feed(job, "Your law")
    assert lab.ask("/lab/play", WORLD)[0] == 429 and lab.ask("/play")[1].count("?job=") == 16
    shell.stop()
    assert shell.outcomes() == ["fault"] * 18


def test_a_server_for_trainers_has_no_lab_and_a_token_is_asked_for(shell):
    assert Lab(shell, "orbit").ask("/runs")[0] in (404, 405)
    shell.environment["SEALAB_TOKEN"] = "a-token-of-some-length"
    lab = Lab(shell)
    assert lab.ask("/")[0] == 401 and "Basic" in lab.headers["WWW-Authenticate"]
    assert lab.ask("/", Authorization="Bearer a-token-of-some-length")[0] == 200
