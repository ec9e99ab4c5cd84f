"""`sealab problem critic`, through the command line."""

import json
import subprocess

import flawed_clips
import pytest
from conftest import SEALAB
from studies import plugin

BALL = 'objects.ball = { colour = "red", shape = "round" }'
BOUNCING = """
name = "bouncing"
observe = ["x", "y"]
start = "y = 300; y' = 0"
scenery.decoys = 0
bodies.ball = { x = "x", y = "y", colour = "#d8322c" }
bodies.post = { x = 520, y = 150, size = [40, 60], colour = "#2f5fd0" }
forms.only.law = "x = 100 + 100 * t; y'' = -900; when y < 100: y = 100, y' = 0.8 * abs(y')"
"""


@pytest.fixture
def clip(shell):
    """It lands at 0.67 s and 1.73 s."""
    (shell.folder / "bouncing.toml").write_text(BOUNCING)
    shell.run("simulate bouncing.toml --seconds 2.4 --video clip.mp4")
    return "clip.mp4"


def write_plan(shell, top, claims):
    listed = "".join(f"{{ says = {json.dumps(claim)}, {claim} }},\n" for claim in claims)
    (shell.folder / "plan.toml").write_text(f"{top}\nclaims = [\n{listed}]")


def criticise(shell, video, top, claims, options="", code=0):
    write_plan(shell, top, claims)
    results = shell.json(f"problem critic {video} --plan plan.toml {options}", code)
    return results[0] if results else shell.stderr


def assert_verdicts(shell, video, top, options="", **claims):
    expected = {claim: verdict for verdict, own in claims.items() for claim in own}
    result = criticise(shell, video, top, expected, options)
    wrong = [own for own in result["claims"] if own["verdict"] != expected[own["says"]]]
    assert not wrong, "\n".join(
        f"{own['says']}: {own['verdict']}, {own['measured']}" for own in wrong
    )
    return result


def test_every_claim_on_one_object_shares_one_pass_and_has_a_picture(shell, clip):
    objects = f'{BALL}\nobjects.same = {{ colour = "red", shape = "round" }}\nobjects.post = {{ colour = "blue", shape = "box" }}'
    result = assert_verdicts(
        shell,
        clip,
        objects + '\nobjects.leaf = { colour = "green" }\nobjects.dog = { noun = "dog" }',
        "--revise",
        supported=[
            'check = "count", of = "ball", count = 1',
            'check = "bounces", of = "same", count = 2',
            'check = "damping", of = "ball"',
            'check = "moves", of = "ball", direction = "up", distance = 100',
            'check = "moves", of = "post", not = true',
            'check = "exists", of = "leaf", not = true',
            'check = "path", of = "ball", shape = "parabola", from = 0.75, to = 1.65',
            'check = "relation", of = "ball", is = "left_of", other = "post"',
            'check = "before", first = { starts = "ball" }, then = { bounces = "ball" }',
            'check = "during", event = { bounces = "ball" }, within = { moves = "ball" }',
            '''check = "obeys", of = "ball", law = "y'' = -g; when y < 100: y = 100, y' = e * abs(y')"''',
        ],
        contradicted=[
            'check = "bounces", of = "ball", count = 3',
            'check = "bounces", of = "ball", to = 0.5',
            """check = "obeys", of = "ball", law = "y'' = g", from = 0.75, to = 1.65""",
            'check = "moves", of = "ball", direction = "left"',
            'check = "moves", of = "leaf", not = true',
            'check = "path", of = "ball", shape = "straight"',
            'check = "path", of = "ball", shape = "circle"',
            'check = "contact", of = "ball", other = "post"',
            'check = "relation", of = "ball", is = "near", other = "post"',
            'check = "happens", event = { stops = "ball" }',
            'check = "happens", event = { disappears = "ball" }',
            '''check = "obeys", of = "ball", law = "y'' = -g"''',
        ],
        unknown=[
            'check = "exists", of = "dog"',
            'check = "exists", of = "dog", not = true',
            'check = "happens", event = "sound"',
            'check = "relation", of = "ball", is = "in_front_of", other = "post"',
            'check = "exists", of = "ball", from = 9',
        ],
    )
    assert result["passes"] == {"colours": 3, "tracker": 2, "onsets": 1}
    assert "`--instrument detr` or `--instrument sam`" in result["claims"][23]["measured"]
    assert result["revised"]["prompt"].count("It must clearly show") == 12
    page = (shell.folder / result["ledger"]).with_name("report.html").read_text()
    assert page.count("data:image/jpeg") == 28 and result["verdict"] == "contradicted"
    shell.run("verify runs")


@pytest.mark.parametrize(
    ("name", "top", "supported", "contradicted"),
    [
        (
            "ball_toss.mp4",
            "scale = 398.709\nobjects.it = { tap = [131, 208], frame = 2 }",
            [
                '"path", shape = "parabola"',
                '"moves", direction = "right", distance = 1',
                '''"obeys", law = "x'' = 0; y'' = -9.81"''',
            ],
            [
                '"path", shape = "straight"',
                '"moves", direction = "left"',
                '''"obeys", law = "x'' = 0; y'' = -1.62"''',
            ],
        ),
        (
            "pendulum_damped.mp4",
            "objects.it = { tap = [121, 220] }",
            [
                '"damping"',
                '"path", shape = "back_and_forth"',
                '"permanent"',
                """"obeys", law = "x'' = -k * (x - mid) - c * x'", to = 5, tolerance = 0.02""",
            ],
            [
                '"moves", direction = "up", distance = 30',
                '"path", shape = "circle"',
                '''"obeys", law = "x'' = 0"''',
            ],
        ),
        (
            "cart_incline_bounce.mov",
            "objects.it = { tap = [350, 258], frame = 12 }",
            ['"bounces"', '"damping"', '"path", shape = "straight"', '"continuous"'],
            ['"bounces", count = 1', '"path", shape = "parabola"', '"moves", not = true'],
        ),
    ],
)
def test_claims_about_real_clips(shell, shared, name, top, supported, contradicted):
    true, false = (
        [f'of = "it", check = {own}' for own in all] for all in (supported, contradicted)
    )
    video = shared("data/footage") / name
    assert assert_verdicts(shell, video, top, supported=true, contradicted=false)["passes"] == {
        "tracker": 1
    }


@pytest.mark.slow
def test_what_is_hard_to_see_is_never_accused(shell, shared, clip):
    footage = shared("data/footage")
    for video, look, claim in [
        (footage / "ball_toss.mp4", 'colour = "white", shape = "round"', "exists"),
        (footage / "ball_bounce_sideways.mp4", 'colour = "yellow", shape = "round"', "permanent"),
    ]:
        assert (
            criticise(
                shell, video, f"objects.it = {{ {look} }}", [f'check = "{claim}", of = "it"']
            )["verdict"]
            != "contradicted"
        )
    swings = criticise(
        shell,
        footage / "pendulum_damped.mp4",
        "objects.it.tap = [121, 220]",
        ['check = "bounces", of = "it"'],
    )
    assert swings["verdict"] != "supported"
    subprocess.run(
        ["ffmpeg", "-v", "error", "-i", clip, "-r", "90", "thrice.mp4"],
        cwd=shell.folder,
        check=True,
    )
    supported, contradicted = (
        ['check = "bounces", of = "ball", count = 2'],
        ['check = "happens", event = { stops = "ball" }'],
    )
    assert_verdicts(shell, "thrice.mp4", BALL, supported=supported, contradicted=contradicted)


def test_text_is_read_exactly_and_sounds_are_put_in_order(shell):
    words = "drawtext=text='Gate 7B':fontsize=30:x=20:y=40:enable='gt(t,0.5)'"
    clicks = "aevalsrc='0.5*sin(5000*t)*(between(t,0.2,0.25)+between(t,0.8,0.85))':d=1.2"
    inputs = [
        "-f",
        "lavfi",
        "-i",
        f"color=white:200x100:r=10:d=1.2,{words}",
        "-f",
        "lavfi",
        "-i",
        clicks,
    ]
    subprocess.run(["ffmpeg", "-v", "error", *inputs, shell.folder / "sign.mp4"], check=True)
    assert_verdicts(
        shell,
        "sign.mp4",
        "",
        supported=[
            'check = "text", text = "Gate 7B"',
            'check = "happens", event = "sound", count = 2',
            'check = "before", first = "sound", then = { text = "7B" }',
        ],
        contradicted=[
            'check = "text", text = "gate 7B"',
            'check = "text", text = "Gate 7"',
            'check = "text", text = "Gate", to = 0.4',
            'check = "happens", event = "sound", from = 0.3, to = 0.7',
        ],
    )


@pytest.mark.slow
def test_a_batch_finds_each_flaw_resumes_and_reads_its_labels_last(shell):
    flawed_clips.write(SEALAB, shell.folder / "clips", range(701, 715, 2), level=0)
    (shell.folder / "clips/713.mp4").rename(shell.folder / "later.mp4")
    line = "problem critic --manifest clips/manifest.toml"
    (first,) = shell.json(line)
    assert [own["verdict"] for own in first["clips"]] == ["contradicted"] * 6 and len(
        first["left_out"]
    ) == 1
    passes = len(shell.payloads(first, "examination"))
    (shell.folder / "later.mp4").rename(shell.folder / "clips/713.mp4")
    (second,) = shell.json(f"{line} --labels clips/labels.toml")
    assert (second["recall"], second["false_accusations"], len(second["clips"])) == (1, None, 7)
    # Four canaries, and the one clip that was left.
    assert len(shell.payloads(second, "examination")) == passes + 4 + 2
    kinds = [json.loads(own)["kind"] for own in (shell.folder / second["ledger"]).open()]
    assert kinds[-3:] == ["prediction", "record", "findings"]


def test_a_bad_plan_is_refused_before_any_instrument_runs(shell, clip):
    for top, claim, cause in [
        (BALL, 'check = "flies", of = "ball"', "claim 1: unknown variant `flies`"),
        (BALL, 'check = "count", of = "ball", cuont = 2', "`cuont`"),
        (BALL, 'check = "exists", of = "bal"', "unknown object `bal`"),
        (BALL, 'check = "obeys", of = "ball", law = "z = 1"', "a law gives `x`"),
        (BALL, 'check = "exists", of = "ball", from = 2, to = 1', "must ascend"),
        (f'prompt = "A ball."\n{BALL}', 'check = "exists", of = "ball"', "a part of the `prompt`"),
        ('objects.ball.colour = "rad"', 'check = "exists", of = "ball"', "unknown colour `rad`"),
        ("objects.ball.tap = [9, 9]", 'check = "count", of = "ball", count = 1', "needs a colour"),
        ("objects.ball.tap = [900, 9]", 'check = "moves", of = "ball"', "outside the video"),
    ]:
        assert cause in criticise(shell, clip, top, [claim], code=2)
    assert not (shell.folder / "runs").exists()
    assert criticise(shell, clip, "", [])["verdict"] == "unknown"


def test_a_model_writes_the_plan_and_is_told_what_was_wrong_with_it(shell, provider, clip):
    def model(request):
        says = "bounces twice" if "a part of the `prompt`" in str(request) else "flies"
        return {
            "content": f'Here:\n```toml\n{BALL}\n[[claims]]\nsays = "{says}"\ncheck = "bounces"\nof = "ball"\ncount = 2\n```'
        }

    provider.model = model
    command = [
        SEALAB,
        "problem",
        "critic",
        clip,
        "--prompt",
        'A "red" ball\nbounces twice.',
        "--json",
    ]
    result = json.loads(subprocess.check_output(command, cwd=shell.folder, env=shell.environment))
    assert (result["verdict"], len(provider.requests), provider.refusals) == ("supported", 2, [])


@pytest.mark.slow
def test_an_instrument_must_pass_the_canary_and_its_crashes_are_never_scored(shell, clip):
    code = """
class Own(sealab.Instrument):
    def __init__(self, flaw=""): self.flaw = flaw
    def examine(self, clip, task, footage):
        is_canary = clip.width == 320
        if self.flaw == "crashes" and not is_canary: raise RuntimeError("boom")
        if task.operation == "event": return sealab.Found(windows=[] if is_canary else [(0.1, 0.3)])
        x = 40 if self.flaw != "blind" else 99
        box = lambda frame: sealab.Detection((x + 20 * frame, 200), (0, 0, 9, 9), 81, depth=len(task.colour))
        return sealab.Found(frames=[[box(frame)] for frame, _ in enumerate(footage)])
"""
    own = plugin(shell, "own", "sensor", code, "operations = ['depth', 'event']")
    shell.run(f"plugin check {own}")
    top = f'{BALL}\nobjects.post.colour = "blue"'
    nearer = ['check = "relation", of = "ball", is = "in_front_of", other = "post", to = 0.2']
    later = [
        'check = "before", first = { bounces = "ball" }, then = { described = "it is let go" }'
    ]
    assert_verdicts(shell, clip, top, f"--instrument {own}", supported=nearer, contradicted=later)
    assert "wrong on the canary" in criticise(
        shell, clip, top, nearer, f"--instrument {own}:flaw=blind", code=1
    )
    result = criticise(shell, clip, top, later, f"--instrument {own}:flaw=crashes")
    assert [(claim["verdict"], claim["errored"]) for claim in result["claims"]] == [
        ("unknown", True)
    ]
    assert (
        sum(step["sensor"]["name"] == "unruly" for step in shell.payloads(result, "examination"))
        == 1 + 3
    )
    shell.run(f"run --sensor {own}", code=2)
