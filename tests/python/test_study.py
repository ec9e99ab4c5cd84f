"""`sealab study`: its lock, its canary, and what survives a crash."""

import hashlib
import json
import random
import subprocess
import time

import pytest
from conftest import SEALAB, SLIDE
from studies import copy, journal, plugin, rows, study, write

SENSOR = """
class Own(sealab.Sensor):
    def describe(self): return sealab.SensorCard("truth", "")
    def sense(self, view, footage):
        truth = view.truth()
        values = truth.values
        %s
        return sealab.Readings(values, {"x": np.linspace(0, 1, len(truth.times))})
"""


def assert_each_is_graded_once(shell, out, episodes):
    graded = [row["episode"] for row in journal(shell, out) if row["grade"]]
    assert sorted(graded) == list(range(episodes))
    ledgers = [
        path
        for path in (shell.folder / out).glob("shards/*/*/*")
        if '"kind":"reveal"' in path.read_text() and path.read_text().endswith("\n")
    ]
    assert len(ledgers) == episodes and shell.json(f"verify {out}")[0]["ok"]


def test_a_study_is_locked_played_revealed_verified_and_reproduced(shell):
    write(shell, repeats=2)
    assert study(shell, "--dry-run")["planned"] == 64 and not (shell.folder / "out").exists()
    published = shell.run("study trial.toml --out out --lock").strip()
    key = (shell.folder / "out/key").read_text().split(":")[1].strip()
    ledger = (shell.folder / "out/study.jsonl").read_text()
    assert key not in ledger and hashlib.sha256(key.encode()).hexdigest() in ledger
    assert shell.json("report out")[0]["key"] is None

    report = study(shell)
    assert [report[key] for key in ("planned", "graded", "forfeit", "fault")] == [64, 64, 0, 0]
    assert (report["protocol"], report["key"]) == (published, key)
    # `idle` leaves no readings to fit.
    assert report["fits"] == {"planned": 96, "graded": 64, "forfeit": 32, "fault": 0}
    shell.run(f"verify out --head {published}")
    assert study(shell, f"--key {key}", out="again") == report == study(shell)
    (alone,) = shell.play("reference", f"--key {key} --seed 3 --repeat 1")
    wanted = {"scientist": "reference", "sensor": "noisy_oracle", "seed": "3", "repeat": "1"}
    (row,) = [row for row in rows(shell) if wanted.items() <= row.items()]
    assert float(row["error"]) == alone["error"]


def test_a_changed_protocol_is_refused_but_not_a_comment_or_a_cap(shell):
    own = shell.folder / "own.toml"
    own.write_text(open(SLIDE).read())  # noqa: SIM115
    write(shell, universes=["own.toml"])
    study(shell, "--lock")
    claim = "[[hypotheses]]\nname = 'late'\nrules = [{ of = {}, below = 1 }]"
    for more, changes, cause in [
        ("", {"seeds": 9}, "`seeds`"),
        (claim, {}, "`hypotheses`"),
        ("", {"time_limit": 5}, "`time_limit`"),
    ]:
        write(shell, more, universes=["own.toml"], **changes)
        assert study(shell, code=2) is None and f"{cause} has changed" in shell.stderr
    write(shell, "# A thought.", universes=["own.toml"], max_usd=9)
    assert study(shell, "--key another", code=2) is None and "another key" in shell.stderr
    assert study(shell)["graded"] == 32
    own.write_text(own.read_text() + "\n# Edited.")
    assert study(shell, code=2) is None and "code of `own.toml` has changed" in shell.stderr


@pytest.mark.parametrize("forgery", ["row", "ledger", "swap", "key"])
def test_a_forged_study_does_not_verify(shell, forgery):
    write(shell, seeds=2)
    study(shell, "--lock")
    copy(shell, "out", "open")
    study(shell)
    # Shard 0 of 2 leaves the study open, so that no closing digest gives the forgery away.
    study(shell, "--shard 0/2", out="open")
    shell.run("verify open")
    shard = shell.folder / "open/shards/0-of-2"
    if forgery == "row":
        (shard / "rows.ndjson").write_text(
            (shard / "rows.ndjson").read_text().replace('"pass":false', '"pass":true')
        )
    elif forgery == "ledger":
        (shard / "0/2.jsonl").unlink()
    elif forgery == "swap":
        lines = (shard / "rows.ndjson").read_text().splitlines()
        lines[2] = json.dumps(json.loads(lines[0]) | {"episode": 2})
        (shard / "rows.ndjson").write_text("\n".join([*lines, ""]))
        (shard / "0/2.jsonl").write_text((shard / "0/0.jsonl").read_text())
    else:
        study(shell, "--key lucky --shard 0/2", out="other")
        subprocess.run(
            "rm -r open; mkdir open; cp out/study.jsonl open; cp -r other/shards open",
            shell=True,
            cwd=shell.folder,
            check=True,
        )
    assert not shell.json("verify open", code=1)[0]["ok"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("values['x'], values['y'] = values['y'], values['x']", "missed a ball"),
        ("values['x'] *= np.nan", "lost a ball"),
        ("1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_broken_sensor_stops_the_study_before_it_is_locked(shell, fault, cause):
    write(shell, sensors=["oracle", plugin(shell, "own", "sensor", SENSOR % fault)])
    study(shell, code=1)
    assert "`./own` failed its canary" in shell.stderr and cause in shell.stderr
    assert not (shell.folder / "out/study.jsonl").exists()


def test_a_clip_that_several_cells_need_is_sensed_once(shell):
    # Its noise is new at every call, so only readings that are shared can be equal.
    sensor = plugin(
        shell, "own", "sensor", SENSOR % "values['x'] += np.random.normal(size=len(truth.times))"
    )
    write(
        shell,
        sensors=[sensor, f"{sensor}:confidence=false"],
        scientists=["reference", "reference:design=0"],
        seeds=1,
        decompose=False,
    )
    study(shell)
    ledgers = [{"ledger": f"out/shards/0-of-1/0/{episode}.jsonl"} for episode in range(4)]
    readings = [shell.payloads(ledger, "experiment")[0]["readings"] for ledger in ledgers]
    assert all(own["values"] == readings[0]["values"] for own in readings)
    assert ["confidence" in own for own in readings] == [True, True, False, False]


def test_faults_are_counted_played_again_and_can_be_closed_on(shell):
    sensor = plugin(shell, "own", "sensor", SENSOR % "assert len(truth.times) == 30")
    write(shell, sensors=[sensor], seeds=2, decompose=False)
    for _ in range(2):
        report = study(shell, code=1)
        assert (report["graded"], report["fault"], report["key"]) == (2, 2, None)
    assert len(journal(shell)) == 6 and (shell.folder / "out/shards").stat().st_mode & 0o077 == 0
    assert study(shell, "--close")["key"] and shell.json("verify out")[0]["ok"]


def test_nothing_is_lost_or_repeated_however_often_it_is_killed(shell):
    write(shell, seeds=40)
    whole, chance, counts = study(shell, "--key k", out="whole"), random.Random(1), []
    while len(counts) < 12:
        done, child = len(journal(shell)), shell.start("study trial.toml --out out --key k")
        # Every other kill comes while it is still starting.
        while len(counts) % 2 and len(journal(shell)) == done and child.poll() is None:
            time.sleep(0.002)
        time.sleep(chance.uniform(0, 0.04))
        child.kill()
        child.wait()
        counts.append(len(journal(shell)))
    assert len(set(counts)) > 3 and counts == sorted(counts)
    assert study(shell, "--key k") == whole and rows(shell) == rows(shell, "whole")
    assert_each_is_graded_once(shell, "out", 400)


def test_an_episode_that_was_graded_but_never_noted_is_not_played_again(shell):
    write(shell, seeds=2)
    study(shell, "--key k --shard 0/2")
    path = shell.folder / "out/shards/0-of-2/rows.ndjson"
    before = path.read_text()
    path.write_text(before[: len(before) // 2])
    study(shell, "--shard 0/2")
    assert path.read_text() == before


@pytest.mark.parametrize("kilobytes", [4, 8, 300])
def test_a_full_disk_stops_it_and_loses_nothing(shell, kilobytes):
    write(shell)
    (shell.folder / "disk").mkdir()
    run = f"{SEALAB} study trial.toml --out disk/out --key k"
    script = f"head -c {20_000 - kilobytes}K /dev/zero >disk/rest; {run} 2>said; echo $? >code; rm disk/rest; {run} && cp -r disk/out out"
    small = f"bwrap --dev-bind / / --size {20_000 * 1024} --tmpfs {shell.folder / 'disk'} sh -c"
    subprocess.run(
        [*small.split(), script],
        cwd=shell.folder,
        env=shell.environment,
        check=True,
        capture_output=True,
    )
    assert (shell.folder / "code").read_text() == "1\n" and "No space left" in (
        shell.folder / "said"
    ).read_text()
    assert study(shell) == study(shell, "--key k", out="whole")
    assert_each_is_graded_once(shell, "out", 80)


def test_two_processes_on_one_folder_take_turns(shell):
    write(shell, seeds=20)
    children = [shell.start("study trial.toml --out out --json") for _ in range(2)]
    first, second = (child.communicate(timeout=120)[0] for child in children)
    assert first == second and json.loads(first)["graded"] == 80
    assert_each_is_graded_once(shell, "out", 200)


def test_three_shards_equal_one_process_in_one_folder_or_in_three(shell):
    write(shell, universes=[SLIDE, "attraction"], seeds=4, repeats=2)
    assert study(shell, "--shard 0/3", code=2) is None and "--lock" in shell.stderr
    study(shell, "--lock")
    copy(shell, "out", "shared", "nodes/0", "nodes/1", "nodes/2")
    whole = study(shell)
    lines = [
        f"study trial.toml --out {out} --shard {index}/3"
        for shard in range(3)
        for out, index in [("shared", shard + 1), (f"nodes/{shard}", shard)]
    ]
    assert [child.wait(timeout=120) for child in list(map(shell.start, lines))] == [0] * 6
    assert shell.json("report shared") == [whole]
    assert (
        shell.json("report nodes")
        == shell.json("report nodes/0 nodes/1 nodes/2")
        == [whole | {"key": None}]
    )
    assert rows(shell, "nodes") == rows(shell)
    assert_each_is_graded_once(shell, "shared", 160)
    study(shell, "--lock", out="another")
    shell.run("report out another", code=2)


def test_a_cap_holds_across_restarts_and_shards_and_nothing_is_paid_twice(shell, provider):
    write(
        shell,
        sensors=["noisy_oracle"],
        scientists=["llm:model=spark,assist=true,python=false,max_tokens=200"],
        seeds=12,
    )
    assert study(shell, "--dry-run")["model_usd"] > 0 and provider.requests == []
    study(shell, "--lock")
    for _ in range(3):
        study(shell, "--shard 0/2 --max-usd 0.06 --jobs 1", code=1)
        assert "spending cap" in shell.stderr and 0 < shell.spent() <= 0.03
    report = study(shell)
    assert report["graded"] == 12 and report["usd"] == pytest.approx(shell.spent())


def test_bad_files_are_refused_with_their_cause(shell):
    rule = "[[hypotheses]]\nname = 'H'\nrules = [{ %s }]"
    for more, changes, cause in [
        ("seed = 3", {}, "unknown field `seed`"),
        ("", {"seeds": [0, 1]}, "expected"),
        ("", {"seeds": 10**7}, "at most"),
        ("", {"cameras": [4]}, "from 0 to 3"),
        ("", {"sensors": []}, "`sensors` must list"),
        ("", {"sensors": ["oracle", "oracle"]}, "twice"),
        ("", {"sensors": ["traker"]}, "tracker"),
        ("", {"sensors": ["tracker"], "universes": ["attraction"]}, "cannot be filmed"),
        ("[agents.mine]\ncommand = ['true']", {}, "--trust mine"),
        (rule % "of = {}", {}, "needs `above`"),
        (rule % "of = { measure = 'eror' }, below = 1", {}, "unknown variant"),
    ]:
        write(shell, more, **changes)
        assert study(shell, code=2) is None and cause in shell.stderr, shell.stderr
    assert not (shell.folder / "out/study.jsonl").exists()
