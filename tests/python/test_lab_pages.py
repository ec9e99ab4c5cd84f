"""The four pages of the web lab, in a browser."""

import csv
import json
import re
import subprocess
import threading

import pytest
import scripted
from browsing import assert_fits_its_width, browse, choose, figure, press
from conftest import SLIDE
from playwright.sync_api import expect
from studies import plugin, study, write

PHONE = {"viewport": {"width": 360, "height": 740}, "color_scheme": "dark"}
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


@pytest.fixture
def lab(shell):
    shell.run(f"plugin add {SLIDE}")
    return shell.serve("serve --no-python")


def ledgers(shell):
    return [
        [json.loads(line) for line in path.open()]
        for path in (shell.folder / "runs").glob("*.jsonl")
    ]


def test_a_pair_is_watched_to_its_tax_and_a_broken_entry_is_shown(shell, lab):
    with browse(lab) as page:
        page.goto("/")
        choose(page, universe="slide", camera="0", scientist="reference")
        press(page, "Run")
        expect(page.locator("#outcome")).to_contain_text("Perception tax")
        expect(page.locator("#side-0 .player")).to_have_count(6)
        expect(page.locator("#side-1 .player")).to_have_count(0)
        player = page.locator(".player").first
        player.scroll_into_view_if_needed()
        expect(player.locator("img")).to_have_attribute("src", re.compile("^blob:"))
        player.get_by_label("Frame").fill("30")
        expect(player).to_contain_text("1.00 s")

        kinds = {
            entries[0]["payload"]["sensor"]["name"]: {own["kind"]: own for own in entries}
            for entries in ledgers(shell)
        }
        errors = [kinds[sensor]["grade"]["payload"]["error"] for sensor in ("tracker", "oracle")]
        assert figure(page, "Perception tax") == pytest.approx(errors[0] - errors[1], rel=0.06)
        expect(page.locator("#side-0 .hash")).to_have_text(kinds["tracker"]["seal"]["hash"])
        # The ring is where the sensor saw the sled, and the film has the sled there.
        assert player.evaluate("""player => {
            const [ring, pen] = [player.querySelector(".now"), new OffscreenCanvas(640, 480).getContext("2d")];
            pen.drawImage(player.querySelector("img"), 0, 0);
            const [red, green] = pen.getImageData(ring.cx.baseVal.value, ring.cy.baseVal.value, 1, 1).data;
            return red > 1.5 * green;
        }""")

        press(page, "Verify")
        expect(page.locator("#side-0 .ledger")).to_contain_text("truth and grade recomputed")
        path = shell.folder / "runs" / page.locator("#side-0 .ledger a").inner_text()
        path.write_text(path.read_text().replace('"pass":true', '"pass":false'))
        press(page, "Verify")
        expect(page.locator(".chain .broken")).to_contain_text("12 grade")
        page.reload()
        expect(page.locator("#outcome")).to_contain_text("The true law")
        page.goto("/runs")
        expect(page.locator(".verdict.broken")).to_have_count(1)

        page.goto("/play")
        choose(page, universe="slide", camera="0")
        for name in ("Open a new world", "Run the experiment"):
            press(page, name)
        expect(page.locator("#left")).to_have_text("5 left")
        press(page, "Seal, and be graded")
        expect(page.locator("#outcome")).to_contain_text("You do not pass")
        page.locator("#side-1 .player img").last.evaluate("image => image.decode()")


def test_a_person_plays_by_keyboard_on_a_phone_and_is_graded_beside_the_discoverer(shell, lab):
    with browse(lab, expects_refusals=True, **PHONE) as page:
        page.goto("/play")
        choose(page, universe="slide", sensor="sam_synthetic", camera="0")
        page.get_by_role("button", name="Open a new world").press("Enter")
        expect(page.locator("#side-0 .tag")).to_have_text("stand-in")
        press(page, "Fit")
        expect(page.locator("#desk")).to_contain_text("Run an experiment first")
        for push, left in [("150", 5), ("90", 4)]:
            page.get_by_role("spinbutton", name="push").fill(push)
            page.keyboard.press("Enter")
            expect(page.locator("#left")).to_have_text(f"{left} left")
            expect(page.locator("#desk [aria-busy=true]")).to_have_count(0)
        page.fill("#law", "x'' = -k * (x'")
        press(page, "Seal, and be graded")
        expect(page.locator("#desk .complaint").last).to_contain_text("bracket is never closed")
        page.fill("#law", scripted.LAW)
        page.get_by_role("button", name="Fit").press("Enter")
        expect(page.locator("#fitted .chart")).to_have_count(2)
        assert figure(page, "Rms residual") < 2 and len(ledgers(shell)) == 1
        assert_fits_its_width(page)
        press(page, "Seal, and be graded")
        expect(page.locator("#outcome")).to_contain_text("You pass")
        expect(page.locator("#outcome > *")).to_be_in_viewport()
        expect(page.locator("#side-1 h2")).to_contain_text("discoverer")
        assert_fits_its_width(page)
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(20, 24, 29)"
        own, rival = (entries[-1]["payload"]["world"] for entries in ledgers(shell))
        assert own == rival

        choose(page, universe="attraction", sensor="tracker")
        press(page, "Open a new world")
        press(page, "Run the experiment")
        expect(page.locator("#side-0 .tile")).to_have_count(1)
        press(page, "Cancel")
        expect(page.locator("#notice")).to_contain_text("Cancelled")
    assert shell.outcomes() == ["fault", "graded", "graded"]


def test_a_paid_run_asks_first_and_what_its_model_says_stays_text(shell, provider, lab):
    release = threading.Event()

    def model(request):
        release.wait(60)
        return scripted.model(request) | (
            {} if "response_format" in request else {"content": MARKUP}
        )

    provider.model = model
    with browse(lab) as page:
        page.goto("/")
        choose(page, universe="slide", sensor="noisy_oracle", scientist="llm")
        page.get_by_text("More options").click()
        page.get_by_label("Options of the scientist").fill("python=false,assist=true")
        page.uncheck("[name=pair]")
        press(page, "Run")
        expect(page.get_by_role("dialog")).to_contain_text(
            re.compile(r"estimate is \$0\.\d\d.*\$5\.00")
        )
        page.keyboard.press("Escape")
        expect(page.locator("form[aria-busy=false]")).to_have_count(1)
        assert not provider.requests and not ledgers(shell)
        press(page, "Run")
        press(page, "Spend and run")
        expect(page.locator("#side-0")).to_contain_text("A sled is pushed")
        expect(page.get_by_role("button", name="Cancel")).to_be_visible()
        release.set()
        expect(page.locator("#side-0 .verdict")).to_contain_text("pass")
        expect(page.locator("#side-0 li > pre").first).to_have_text(MARKUP)
        expect(page.locator("#stage :is(img, script)")).to_have_count(0)


def test_stored_runs_are_filtered_and_replayed_and_their_text_stays_text(shell):
    code = f"""
class Own(sealab.Scientist):
    def __init__(self, motto=""): pass
    def investigate(self, lab):
        lab.record({MARKUP!r}, {MARKUP!r})
        lab.seal(sealab.Seal(law="x'' = 0; y'' = 0 # " + {MARKUP!r}, explanation={MARKUP!r}))
"""
    own = plugin(shell, "own", "scientist", code, f"description = '{MARKUP}'")
    shell.run(f"plugin add {own}")
    with browse(shell.serve("serve --no-python"), **PHONE) as page:
        page.goto("/runs")
        expect(page.locator("main")).to_contain_text("Nothing is stored")
        shell.play("idle", "--seeds 0..55")
        shell.play("unruly:motto=<script>alert(3)</script>")
        shell.run("run SLIDE --scientist reference --sensor classical")
        write(shell, seeds=2)
        study(shell, out="runs/trial")
        shell.run("problem ellipsoid measure --d 8 --trials 200")
        (shell.folder / "runs/<b>.jsonl").write_text(MARKUP)

        def find(words="", **choices):
            page.goto("/runs")
            choose(page, **choices)
            page.get_by_label("Search").fill(words)
            press(page, "Filter")
            expect(page.locator("tbody tr")).to_have_count(1)
            assert_fits_its_width(page)
            page.locator("tbody a").click()
            expect(page.locator(".ledger")).to_be_visible()
            assert_fits_its_width(page)
            expect(page.locator("main script, main img:not(.screen > *)")).to_have_count(0)
            return page.locator("main")

        page.reload()
        expect(page.get_by_role("status")).to_have_text("60 of 60")
        page.get_by_text("Earlier").click()
        expect(page.locator("tbody tr")).to_have_count(10)
        assert find("UNRULY").text_content().count(MARKUP) == 4
        expect(page.locator("h2").first).to_contain_text("<script>alert(3)</script>")
        find(result="pass").locator(".player").first.scroll_into_view_if_needed()
        expect(page.locator(".player img").first).to_have_attribute("src", re.compile("^blob:"))
        expect(find(kind="problem").locator(".chart")).to_have_count(1)
        expect(find(result="broken").locator(".broken")).to_contain_text("1 unreadable")
        expect(find(kind="study")).to_contain_text("Leaderboard")
        page.get_by_label("Replay another").fill("1")
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text("Episode 1:")
        press(page, "Verify")
        expect(page.locator(".ledger")).to_contain_text("its worlds follow from its key")
        page.goto("/")
        choose(page, scientist="unruly")
        expect(page.locator("#scientist + small")).to_have_text(MARKUP)


def test_a_real_clip_is_tapped_and_measured_as_on_the_command_line(shell, shared, lab):
    clip = shared("data/footage/ball_toss.mp4")
    with browse(lab, expects_refusals=True) as page:
        page.goto("/live")
        page.set_input_files(
            "#file", {"name": MARKUP, "mimeType": "video/mp4", "buffer": b"none" * 99}
        )
        expect(page.locator("#footage .complaint")).to_contain_text(f"{MARKUP} is damaged")
        page.set_input_files("#file", clip)
        page.get_by_role("slider", name="Frame").fill("2")
        marks = page.locator(".marks")
        zoom = marks.bounding_box()["width"] / 640

        def tap(x, y):
            marks.click(position={"x": (x + 0.5) * zoom, "y": (y + 0.5) * zoom})

        tap(500, 50)
        press(page, "Measure")
        expect(page.locator("#notice")).to_contain_text("Nothing that moves was found")
        tap(131, 208)
        page.get_by_label("Mark a known length").check()
        tap(100, 400)
        tap(100 + 398.709, 400)
        page.keyboard.type("1\n")
        expect(page.locator("#outcome")).to_contain_text("m/s²")
        (expected,) = shell.json(
            f"measure {clip} --tap 131,208 --frame 2 --scale 398.709 --out own"
        )
        assert figure(page, "acceleration") == pytest.approx(expected["acceleration"], rel=0.005)
        with page.expect_download() as download:
            page.get_by_text("Download the CSV").click()
        rows = list(csv.DictReader(download.value.path().read_text().splitlines()))
        speeds = [float(row["speed_m_s"]) for row in rows if row["speed_m_s"]]
        assert rows[0]["frame"] == "2" and 1.6 < min(speeds) < 1.9
        assert figure(page, "Top speed") == pytest.approx(max(speeds), abs=0.01)
        press(page, "Verify")
        expect(page.locator(".ledger")).to_contain_text("regraded from the stored readings")
        page.goto("/runs")
        page.get_by_text("ball_toss.mp4").click()
        expect(page.locator("main")).to_contain_text("free flight")


def test_a_webcam_is_recorded_and_its_circling_ball_is_measured(shell, lab):
    film = shell.folder / "webcam.y4m"
    ball = "overlay=x=150+90*cos(PI*t):y=110+90*sin(PI*t)"
    inputs = "-f lavfi -i color=gray:320x240:r=30:d=2 -f lavfi -i color=red:18x18:r=30:d=2"
    subprocess.run(
        ["ffmpeg", "-v", "error", *inputs.split(), "-filter_complex", ball, film], check=True
    )
    flags = ["--use-fake-device-for-media-stream", "--use-fake-ui-for-media-stream"]
    with browse(lab, *flags, f"--use-file-for-fake-video-capture={film}", **PHONE) as page:
        page.goto("/live")
        press(page, "Use the webcam")
        press(page, "Start recording")
        page.wait_for_timeout(3000)
        press(page, "Stop recording")
        expect(page.locator("#marking")).to_contain_text("This one is proposed")
        press(page, "Measure")
        expect(page.locator("#outcome")).to_contain_text("circular")
        assert figure(page, "radius") == pytest.approx(90, rel=0.05)
        assert_fits_its_width(page)
