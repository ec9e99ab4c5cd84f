"""`sealab mcp`, through the `mcp` package."""

import asyncio
import json

import pytest
import scripted
from mcp import Client, StdioServerParameters
from scripted import EXPERIMENT, seal_from

SERVER = "mcp SLIDE --sensor noisy_oracle"


def on_stdio(shell, options=""):
    command, *words = shell.words(f"{SERVER} {options}")
    return StdioServerParameters(
        command=command, args=words, env=shell.environment, cwd=shell.folder
    )


async def use(client, name, **arguments):
    result = await client.call_tool(name, arguments)
    return result.content[0].text if result.is_error else result.structured_content


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_agent_on_stdio_plays_the_operators_worlds_once_each(shell, mode):
    async def play():
        async with Client(on_stdio(shell, "--seeds 4..6 --name mine"), mode=mode) as client:
            tools = (await client.list_tools()).tools
            names = ["get_brief", "run_experiment", "get_questions", "run_python", "seal"]
            assert [tool.name for tool in tools] == names and "seed" not in repr(tools)
            assert "get_brief" in await use(client, "run_experiment", **EXPERIMENT)
            assert await use(client, "get_brief", seed=1) == await use(client, "get_brief")
            await use(client, "run_experiment", **EXPERIMENT)
            assert "unknown tool" in await use(client, "fit", **scripted.FIT)
            printed = (await use(client, "run_python", code=scripted.CODE))["output"]
            grade = await use(client, "seal", **scripted.seal_of(float(printed[6:].split("}")[0])))
            assert "over" in await use(client, "get_questions")
            await use(client, "get_brief")
            for _ in range(3):
                refusal = await use(client, "seal", law="x = (")
            assert "forfeited" in refusal and "planned episodes" in await use(client, "get_brief")
            return grade

    grade = asyncio.run(play())
    assert grade["pass"] and not {"constants", "form", "true_law", "seed", "ledger"} & set(grade)
    results = {result["head"]: result for result in shell.json("verify runs")}
    assert shell.payloads(results[grade["head"]], "reveal")[0]["world"]["seed"] == 4
    assert shell.payloads(results[grade["head"]], "open")[0]["scientist"]["name"] == "mine"
    assert shell.outcomes() == ["forfeit", "graded"]


def test_an_agent_that_leaves_forfeits_and_never_gets_that_world_again(shell):
    async def leave():
        async with Client(on_stdio(shell)) as client:
            await use(client, "get_brief")

    asyncio.run(leave())
    asyncio.run(leave())
    reveals = [shell.payloads(result, "reveal")[0] for result in shell.json("verify runs")]
    assert shell.outcomes() == ["forfeit"] * 2
    assert reveals[0]["world"]["constants"] != reveals[1]["world"]["constants"]


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_agents_on_http_each_have_their_own_episode(shell, mode):
    url = shell.serve(f"{SERVER} --assist --no-python")

    async def play():
        async with Client(url, mode=mode) as client:
            assert "run_python" not in json.dumps(
                [t.name for t in (await client.list_tools()).tools]
            )
            episode = (await use(client, "get_brief"))["episode"]
            assert "no open episode" in await use(client, "get_questions", episode="a guess")
            readings = await use(client, "run_experiment", episode=episode, **EXPERIMENT)
            seal = seal_from(readings)
            run = await use(
                client, "simulate", episode=episode, controls={"push": 1}, times=[0], **seal
            )
            assert run == {"values": {"x": [50], "y": [200]}}
            return await use(client, "seal", episode=episode, **seal)

    async def together():
        return await asyncio.gather(play(), play(), play())

    assert all(grade["pass"] for grade in asyncio.run(together()))
    assert shell.outcomes() == ["graded"] * 3
