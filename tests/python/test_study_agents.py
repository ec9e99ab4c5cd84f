"""Third-party agents, paired in one study."""

import asyncio
import json
import sys
import time
from pathlib import Path

import mcp_agent
import pytest
import scripted
from conftest import ROOT, SLIDE
from mcp import Client
from studies import journal, plugin, rows, study, write

CLAUDE = """
import anthropic, json
class Own(sealab.Scientist):
    def investigate(self, lab):
        readings = lab.use_tool("run_experiment", {"controls": {"push": 150}, "seconds": 5})
        asked = [{"role": "user", "content": "Seal these: " + json.dumps(readings)}]
        reply = anthropic.Anthropic().messages.create(model="claude-sonnet-5-6", max_tokens=200, messages=asked)
        lab.use_tool("seal", reply.content[0].text)
"""


def command(name, way):
    words = [sys.executable, str(Path(mcp_agent.__file__)), "{mcp}", way]
    return f"[agents.{name}]\ncommand = {json.dumps(words)}\npython = false\n"


def model(request):
    _, asked, readings = request["messages"][0]["content"].partition("Seal these: ")
    return (
        {"content": json.dumps(scripted.seal_from(json.loads(readings)))}
        if asked
        else scripted.model(request)
    )


def test_two_agents_with_their_own_sdks_and_one_on_mcp_share_a_leaderboard(shell, provider):
    provider.model = model
    claude = plugin(
        shell,
        "claude",
        "scientist",
        CLAUDE,
        "capabilities = ['chat']\nrequirements = ['openai==3.77.0', 'anthropic==2.25.0']",
    )
    manifest = shell.folder / "claude/plugin.toml"
    manifest.write_text(manifest.read_text().replace("unruly", "prober"))
    gpt = str(ROOT / "plugins/scientists/openai_agent")
    write(
        shell, command("caller", "fit"), sensors=["noisy_oracle"], scientists=[gpt, claude], seeds=2
    )
    report = study(shell, "--trust caller")
    standings = {own["scientist"]: own for own in report["leaderboard"]}
    marks = {
        name: (own["pass"], own["outside_sandbox"], own["usd"] > 0)
        for name, own in standings.items()
    }
    assert marks == {gpt: (1, False, True), claude: (1, False, True), "caller": (1, True, False)}
    assert len(report["differences"]) == 3 and not provider.refusals
    # Two of them ran the same experiment in the same worlds, and fit it in the same way.
    assert standings[claude]["mean_error"] == standings["caller"]["mean_error"]
    logs = [json.loads(path.read_text()) for path in shell.folder.glob("out/shards/*/*/*.log")]
    assert logs == [{"sealed": True}] * 2 and shell.json("verify out")[0]["ok"]


@pytest.mark.slow
def test_a_command_that_leaves_or_dawdles_forfeits_and_one_that_never_calls_stops_the_study(shell):
    write(
        shell,
        command("leaver", "leave") + command("slow", "dawdle"),
        sensors=["oracle"],
        scientists=[],
        seeds=1,
        time_limit=15,
    )
    assert study(shell, "--trust leaver --trust slow")["forfeit"] == 2
    assert [row["reason"] for row in rows(shell)] == [
        "the agent left without a seal",
        "the scientist's 15 s ran out",
    ]
    write(shell, "[agents.mute]\ncommand = ['sh', '-c', 'echo no such flag']", scientists=[])
    study(shell, "--trust mute", out="mute", code=1)
    assert "never called the lab" in shell.stderr
    assert "no such flag" in (shell.folder / shell.stderr.split()[-1]).read_text()
    assert not any(row["grade"] for row in journal(shell, "mute"))


def test_seats_pull_their_episodes_and_nothing_is_revealed_until_all_have_finished(shell):
    seats = "[agents.ada]\npython = false\n[agents.bo]\npython = false\n"
    write(
        shell, seats, universes=[SLIDE], sensors=["noisy_oracle"], scientists=["reference"], seeds=2
    )

    def start():
        child = shell.start("study trial.toml --out out --port 0 --json")
        return child, [child.stderr.readline().split()[-1] for _ in range(3)][1:]

    async def pull(url, count, then_asks=False):
        async with Client(url) as client:
            replies = await asyncio.gather(*(mcp_agent.play(client) for _ in range(count)))
            return replies, then_asks and (await client.call_tool("get_brief")).content[0].text

    child, (ada, bo) = start()
    replies, refusal = asyncio.run(pull(ada, 2, then_asks=True))
    assert replies == [{"sealed": True, "episodes_left": 0}] * 2 and "planned episodes" in refusal
    asyncio.run(pull(bo, 1))
    (waiting,) = shell.json("report out --html page.html")
    assert (waiting["graded"], waiting["key"]) == (5, None)
    assert "The reveal" not in (shell.folder / "page.html").read_text()
    assert (shell.folder / "out/shards").stat().st_mode & 0o077 == 0

    child.kill()
    child, (_, again) = start()
    assert again.rsplit("/")[-1] == bo.rsplit("/")[-1] != ada.rsplit("/")[-1]
    asyncio.run(pull(again, 1))
    report = json.loads(child.communicate(timeout=60)[0])
    assert report["graded"] == 6 and report["key"] and shell.json("verify out")[0]["ok"]
    assert sorted(own["outside_sandbox"] for own in report["leaderboard"]) == [False, True, True]


def test_a_seats_tools_fit_every_universe(shell):
    write(shell, "[agents.ada]\npython = false", universes=[SLIDE, "projectile"], scientists=[])
    child = shell.start("study trial.toml --out out --port 0")
    url = [child.stderr.readline() for _ in range(2)][1].split()[-1]

    async def controls():
        async with Client(url) as client:
            return (await client.list_tools()).tools[1].input_schema["properties"]["controls"]

    schema = asyncio.run(controls())
    assert (set(schema["properties"]), schema["required"]) == ({"push", "speed", "angle"}, [])


def test_a_command_dies_with_the_study_and_its_script_is_locked(shell):
    script = shell.folder / "agent.sh"
    script.write_text("sleep 600 & echo $! >child.draft; mv child.draft child; wait")
    write(shell, "[agents.own]\ncommand = ['sh', 'agent.sh']", scientists=[], seeds=1)
    runner = shell.start("study trial.toml --out out --trust own")
    while not (shell.folder / "child").exists() and runner.poll() is None:
        time.sleep(0.01)
    state = Path(f"/proc/{int((shell.folder / 'child').read_text())}/cmdline")
    assert state.exists()
    runner.kill()
    time.sleep(0.5)
    assert not state.exists() or not state.read_text()
    script.write_text("true")
    study(shell, "--trust own", code=2)
    assert "code of `own` has changed" in shell.stderr
