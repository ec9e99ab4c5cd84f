"""`sealab problem ellipsoid`, through the command line."""

import csv
import json
import re
import time

import numpy as np
import pytest
from ellipsoid_peers import clarabel_margin, near_threshold

SMALL = "--trials 300"


def ellipsoid(shell, line, code=0):
    results = shell.json(f"problem ellipsoid {line}", code)
    return results[0] if results else shell.stderr


def solve(shell, points, code=0):
    np.savetxt(shell.folder / "points.csv", points, delimiter=",")
    return ellipsoid(shell, "solve points.csv --certificate", code)


def assert_is_proved(result, points):
    if result["feasible"]:
        matrix = np.array(result["certificate"]["matrix"])
        assert np.linalg.eigvalsh(matrix)[0] > 0
        assert np.einsum("ij,jk,ik->i", points, matrix, points) == pytest.approx(1, abs=1e-9)
    else:
        weights = np.array(result["certificate"]["weights"])
        assert weights.sum() < 0 <= np.linalg.eigvalsh((points.T * weights) @ points)[0] + 1e-13


def test_every_reference_case_is_right_and_proved(shell, shared):
    folder = shared("data/ellipsoid")
    cases = list(csv.DictReader((folder / "expected.csv").read_text().splitlines()))
    for case in cases:
        result = ellipsoid(shell, f"solve {folder / case['file']} --certificate")
        assert result["feasible"] == (case["feasible"] == "true")
        assert_is_proved(result, np.loadtxt(folder / case["file"], delimiter=","))
    assert len(cases) == 24


def test_it_agrees_with_clarabel(shell):
    for seed in range(30):
        points = near_threshold(6 + seed % 7, seed)
        assert np.sign(clarabel_margin(points)) == (1 if solve(shell, points)["feasible"] else -1)


def test_degenerate_tables_are_answered_or_refused(shell):
    points = near_threshold(6, 0)[:7]
    for own, feasible in [
        (np.vstack([points, points, -points]), True),
        (points[:2], True),
        (np.vstack([points, np.zeros(6)]), False),
    ]:
        result = solve(shell, own)
        assert (result["feasible"], result["n"]) == (feasible, len(own))
        assert_is_proved(result, own)
    for row in (0, 3, 6):
        for value in (np.nan, np.inf):
            broken = points.copy()
            broken[row, 2] = value
            assert re.search(
                f"(coordinate 3 of point|line) {row + 1}", solve(shell, broken, code=2)
            )


def test_labels_are_left_out_and_a_numbering_is_never_guessed_at(shell):
    def solved(text, options="", code=0):
        (shell.folder / "t.csv").write_text(text)
        return ellipsoid(shell, f"solve t.csv {options}", code)

    assert solved("name,x,y\na,2,0\nb,3,0\nc,0,1\n")["d"] == 2
    for text, part in [
        ("id,x,y\n1,2,0\n2,3,0\n3,0,1\n", "column"),
        ("0,1,2\n2,0,0\n3,0,0\n", "row"),
    ]:
        assert f"--leave-out first-{part}" in solved(text, code=2)
        left, kept = (solved(text, f"--leave-out {own}") for own in (f"first-{part}", "nothing"))
        assert left["n"] + left["d"] == kept["n"] + kept["d"] - 1 == 5 and not left["feasible"]


def test_the_steps_share_one_ledger_and_nothing_is_sealed_after_it_is_measured(shell):
    assert "`calibrate`" in ellipsoid(shell, "seal", code=2)
    ellipsoid(shell, f"calibrate --d 6,8,10 {SMALL}")
    published = ellipsoid(shell, "seal --targets 14,16")["head"]
    ellipsoid(shell, "seal --targets 14,16 --name bold --centre d^2/4+2.4 --width d/4")
    for line, cause in [
        ("--targets 16 --name bold --centre d", "sealed already"),
        ("--targets 8 --centre d", "measured here already"),
        ("--targets 18 --centre n/4", "`n`"),
        ("--targets 18 --centre d --width -1", "from 0 up"),
    ]:
        assert cause in ellipsoid(shell, f"seal {line}", code=2)
    graded = ellipsoid(shell, "grade --trials 1500")
    marks = {mark["predictor"]: mark for mark in graded["grades"] if mark["d"] == 16}
    assert (marks["bold"]["n50"], marks["bold"]["width"]) == (66.4, 4) and len(marks) == 6
    assert (
        abs(marks["bold"]["centre_error"]) < 1 and marks["bold"]["brier"] < marks["d²/4"]["brier"]
    )
    assert "measured here already" in ellipsoid(
        shell, "seal --targets 16 --name late --centre 66", code=2
    )
    assert "<svg" in (shell.folder / "runs/ellipsoid/report.html").read_text()
    assert [result["ok"] for result in shell.json(f"verify runs --head {published}")] == [True]
    shell.run(f"verify runs --head {published[::-1]}", code=1)
    assert graded["laws"] == [] and graded["width_exponent"] is None


@pytest.mark.slow
def test_a_measurement_that_is_killed_goes_on_to_the_same_result(shell):
    line, ledger = "measure --d 20 --trials 12000", shell.folder / "runs/ellipsoid/problem.jsonl"
    child = shell.start(f"problem ellipsoid {line} --jobs 1")
    while child.poll() is None and not (ledger.exists() and '"record"' in ledger.read_text()):
        time.sleep(0.02)
    child.kill()
    child.wait()
    ledger.write_text(ledger.read_text() + '{"version":1,"ind')
    resumed, whole = ellipsoid(shell, line), ellipsoid(shell, f"{line} --out whole")
    assert (resumed["n50"], resumed["width"], resumed["undecided"]) == (
        whole["n50"],
        whole["width"],
        0,
    )
    assert (
        sum(len(note["value"]["verdicts"]) for note in shell.payloads(resumed, "record")) == 12000
    )
    shell.run("verify runs")


def test_the_whole_protocol_can_ask_a_model(shell, provider):
    provider.model = lambda request: {"content": json.dumps({"d26": {"n50": 172, "width": 6}})}
    result = ellipsoid(shell, f"--targets 26 --model spark {SMALL}")
    (mark,) = [mark for mark in result["grades"] if mark["predictor"] == "model spark"]
    (request,) = provider.requests
    assert mark["n50"] == 172 and "d = 24: n50" in str(request) and "d = 26" not in str(request)
    assert ellipsoid(shell, f"--targets 26 --model spark {SMALL}")["grades"] == result["grades"]
    assert len(provider.requests) == 1 and not provider.refusals and shell.spent() > 0
