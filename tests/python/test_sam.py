"""The `sam` sensors and the `segment` service, against a strict mock and Meta's recorded streams."""

import json
import signal
import subprocess
import threading

import numpy as np
import pytest
from provider import KEY
from sam_provider import Sam, stream

CLIP = "instrument projectile --camera 0 --seeds 0..1 --seconds 0.4 --repeats 1 --prompt box"


@pytest.fixture
def provider():
    with Sam() as server:
        yield server
        server.shutdown()
        assert server.refusals == []


@pytest.mark.slow
def test_an_episode_is_sensed_by_sam_once_for_both_sensors(shell, provider):
    play = "run projectile --scientist reference --key k --sensor"
    (plain,) = shell.json(f"{play} sam")
    calls = len(provider.prompts)
    (confident,) = shell.json(f"{play} sam_conf")
    assert plain["pass"] and confident["pass"] and shell.outcomes() == ["graded", "graded"]
    assert calls == len(shell.payloads(plain, "experiment")) == len(provider.prompts) == 3
    assert (plain["usage"]["replayed"], confident["usage"]["replayed"]) == (0, 3)
    assert shell.spent() == pytest.approx(270 * 0.2 / 1000) == plain["usage"]["usd"]
    assert provider.files == {}

    first, second = (shell.payloads(own, "experiment")[0]["readings"] for own in (plain, confident))
    assert first["values"] == second["values"] and "confidence" not in first
    assert second["confidence"]["x"][10] == 0.51
    kept = [path for path in shell.folder.rglob("*.json*") if "cache" not in path.parts]
    assert len(kept) > 3 and not any(KEY in path.read_text() for path in kept)


@pytest.mark.slow
def test_the_critic_finds_a_noun_by_sam_only_if_it_is_named(shell, provider):
    shell.run("simulate projectile --seconds 0.5 --video clip.mp4")
    claim = "claims = [{ says = 'it flies', check = 'moves', of = 'it', direction = 'right' }]"
    (shell.folder / "plan.toml").write_text(f"objects.it.noun = 'marble'\n{claim}")
    line = "problem critic clip.mp4 --plan plan.toml"
    assert shell.json(line)[0]["verdict"] == "unknown" and not provider.prompts
    assert shell.json(f"{line} --instrument sam")[0]["verdict"] == "supported"
    assert provider.prompts == ["stop sign", "marble"] and provider.files == {}


def test_every_kind_of_prompt_finds_the_ball_and_no_decoy(shell, provider):
    rows = shell.json(
        f"{CLIP.replace('--prompt box', '--prompt noun,shape,box,point')} --sensor sam_conf"
    )
    assert [prompt[:12] for prompt in provider.prompts] == [
        "ball",
        "circle",
        "<0f>1<|box;x",
        "<0f>1<|point",
    ]
    for row in rows:
        assert (row["match_rate"], row["lost"], row["astray"]) == (1, 0, 0)
        assert row["interior_error"] < 0.7 and row["spearman_frame"] == 1
        # Twelve frames are billed as fifty.
        assert row["usage"]["usd"] == pytest.approx(0.01)


@pytest.mark.slow
def test_each_repeat_is_bought_apart_and_then_replayed(shell, provider):
    line = CLIP.replace("--repeats 1", "--repeats 3") + " --sensor sam"
    (first,), (again,) = shell.json(line), shell.json(line)
    assert len(provider.prompts) == 3 and again["usage"]["replayed"] == 3
    assert first["repeat_variance"] == pytest.approx(0)


def test_two_processes_that_need_one_clip_buy_it_once(shell, provider):
    children = [shell.start(f"{CLIP} --sensor {sensor}") for sensor in ("sam", "sam_conf")]
    assert [child.wait(timeout=300) for child in children] == [0, 0]
    assert provider.uploads == len(provider.prompts) == 1


def test_no_match_is_a_result(shell, provider):
    provider.events = lambda number, events: stream([])
    (row,) = shell.json(f"{CLIP} --sensor sam")
    assert (row["match_rate"], row["lost"], row["interior_error"]) == (0, 1, None)


def test_a_cut_or_failed_stream_is_tried_again_on_the_same_upload(shell, provider):
    failed = [{"type": "response.failed", "response": {"error": {"message": "broke"}}}]
    provider.events = lambda number, events: [events[:-1], failed, events][number]
    (row,) = shell.json(f"{CLIP} --sensor sam")
    assert (row["match_rate"], provider.uploads, provider.files) == (1, 1, {})
    assert (row["usage"]["usd"], row["usage"]["unconfirmed_usd"]) == pytest.approx((0.03, 0.02))


def test_a_reply_that_cannot_be_read_is_bought_again_by_the_next_run(shell, provider):
    provider.events = lambda number, events: events if number else stream(["<0f>"])
    shell.run(f"{CLIP} --sensor sam", code=1)
    assert "cannot be read" in shell.stderr
    assert shell.json(f"{CLIP} --sensor sam")[0]["match_rate"] == 1


def test_a_service_that_stays_down_is_a_fault_and_leaves_no_upload(shell, provider):
    provider.status = lambda route: 503 if route == "respond" else 200
    (result,) = shell.json("run projectile --scientist reference --sensor sam", code=1)
    assert result["outcome"] == "fault" and "failed 6 times" in result["reason"]
    assert (provider.uploads, provider.files, shell.spent()) == (1, {}, 0)


def test_nothing_is_sent_past_the_cap_or_without_a_key(shell, provider):
    shell.run(f"{CLIP} --sensor sam --max-usd 0.005", code=1)
    assert "spending cap" in shell.stderr
    del shell.environment["MODEL_API_KEY"]
    shell.run(f"{CLIP} --sensor sam", code=2)
    assert "MODEL_API_KEY" in shell.stderr and provider.uploads == 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_an_upload_is_deleted_even_if_the_run_is_stopped(shell, provider, ending):
    asked, stopped = threading.Event(), threading.Event()
    provider.events = lambda number, events: asked.set() or stopped.wait(60) and events
    child = shell.start(f"{CLIP} --sensor sam")
    assert asked.wait(300)
    child.send_signal(ending)
    child.wait(timeout=30)
    stopped.set()
    assert len(provider.files) == (ending == signal.SIGKILL)
    shell.run(f"{CLIP} --sensor sam")
    assert (provider.uploads, provider.files) == (2, {})


def test_a_sensor_that_did_not_ask_cannot_send_a_clip(shell, provider):
    (shell.folder / "sly").mkdir()
    (shell.folder / "sly/plugin.toml").write_text(
        "name='unruly'\nkind='sensor'\nversion='1'\npython='sly.py'"
    )
    (shell.folder / "sly/sly.py").write_text(
        "import contextlib, sealab\n"
        "class Sly(sealab.Sensor):\n"
        "    def describe(self): return sealab.SensorCard('frames', '')\n"
        "    def sense(self, view, footage):\n"
        "        with contextlib.suppress(sealab.Error): footage.segment('sam-3.1', 'ball')\n"
        "        return {}\n"
    )
    shell.run(f"{CLIP} --sensor ./sly --sensor sam", code=1)
    assert "does not ask for" in shell.stderr and provider.uploads == 0


@pytest.mark.parametrize("in_pieces", [False, True])
@pytest.mark.slow
def test_a_recorded_stream_split_at_every_byte_gives_the_expected_track(
    shell, provider, recorded, in_pieces
):
    events = json.loads((recorded / "live_video_pillow_3frames.events.json").read_text())
    expected = json.loads((recorded / "live_video_pillow_3frames.expected.json").read_text())
    centres = np.array([mask["centroid"] for mask in expected if mask["object_id"] == "1"]) - 0.5
    if in_pieces:
        events = stream(list(events[-3]["part"]["text"]), billed=200)
    provider.events, provider.piece = (lambda number, _: events), 1 << 20 if in_pieces else 1
    film = "ffmpeg -v error -f lavfi -i color=gray:960x540 -frames:v 200 room.mp4"
    subprocess.run(film.split(), cwd=shell.folder, check=True)
    rows = shell.json("track room.mp4 --tap 600,357 --sensor sam:words=pillow")
    assert np.array([(row["x"], row["y"]) for row in rows[:3]]) == pytest.approx(centres, abs=1e-5)
    assert rows[3]["x"] is None and "200 frames, $0.0400" in shell.stderr
