"""`sealab serve`, through OpenEnv's own client and validator."""

import asyncio
import json

from mcp import ClientSession
from mcp.client.streamable_http import streamable_http_client
from openenv import GenericEnvClient
from openenv.cli._validation import validate_running_environment
from openenv.core import CallToolAction
from openenv.core.env_server.mcp_types import CallToolObservation, ListToolsObservation
from scripted import EXPERIMENT, seal_from
from websockets.asyncio.client import connect

SERVER = "serve SLIDE --sensor noisy_oracle"


def call(name, arguments):
    return CallToolAction(tool_name=name, arguments=arguments)


def test_the_validator_passes_it(shell):
    report = validate_running_environment(shell.serve(SERVER))
    assert report["passed"] and all(criterion["passed"] for criterion in report["criteria"])


def test_the_generic_client_plays_with_a_token_in_its_address(shell):
    shell.environment["SEALAB_TOKEN"] = "a-token-that-is-long-enough"
    url = shell.serve(SERVER).replace("//", "//sealab:a-token-that-is-long-enough@")
    with GenericEnvClient(base_url=url).sync() as client:
        assert ListToolsObservation(**client.step({"type": "list_tools"}).observation).tools
        assert not client.reset(seed=1).done
        steps = [client.step(call("nothing", {})), client.step(call("run_experiment", EXPERIMENT))]
        assert CallToolObservation(**steps[0].observation).error.error_type == "tool_not_found"
        seal = call("seal", seal_from(steps[1].observation["result"]))
        steps += [client.step(seal), client.step(seal)]
        assert [step.done for step in steps] == [False, False, True, True]
        assert sum(step.reward for step in steps) == steps[2].metadata["reward"] > 0.95
        assert client.state()["step_count"] == 3
        client.reset()
    shell.children[-1].stdout.readline()
    assert "forfeit" in shell.children[-1].stdout.readline()


def test_256_episodes_are_open_at_once_and_none_is_lost(shell):
    url = shell.serve(SERVER)
    shell.children[-1].stdout.close()

    async def play(seed, all_open):
        async with GenericEnvClient(base_url=url, connect_timeout_s=60) as client:
            await client.reset(seed=seed)
            step = await client.step(call("run_experiment", EXPERIMENT))
            await all_open.wait()
            return (await client.step(call("seal", seal_from(step.observation["result"])))).reward

    async def together():
        all_open = asyncio.Barrier(256)
        return await asyncio.gather(*(play(seed, all_open) for seed in range(256)))

    assert min(asyncio.run(together())) > 0.9
    assert shell.outcomes() == ["graded"] * 256


def test_pings_are_answered_during_a_slow_step_and_bad_messages_end_nothing(shell):
    url = shell.serve(SERVER).replace("http", "ws") + "/ws"

    async def play():
        async with connect(url) as socket:
            for text, code in [
                ("{", "INVALID_JSON"),
                ('{"type": "jump"}', "UNKNOWN_TYPE"),
                ('{"type": "step", "data": 7}', "SESSION_ERROR"),
                ('{"type": "reset", "data": {"seed": -1}}', "VALIDATION_ERROR"),
                ('{"type": "reset"}', None),
                ('{"type": "step", "data": 7}', None),
            ]:
                await socket.send(text)
                assert json.loads(await socket.recv())["data"].get("code") == code
            slow = call("run_python", {"code": "import time; time.sleep(2); print('awake')"})
            await socket.send(json.dumps({"type": "step", "data": slow.model_dump()}))
            reply = asyncio.create_task(socket.recv())
            await asyncio.sleep(0.2)
            await (await socket.ping())
            await asyncio.sleep(0.1)
            assert not reply.done() and "awake" in await reply

    asyncio.run(play())


def test_the_older_mcp_client_is_served_too(shell):
    url = shell.serve(SERVER) + "/mcp"

    async def play():
        async with streamable_http_client(url) as streams, ClientSession(*streams[:2]) as session:
            await session.initialize()
            handle = {
                "episode": (await session.call_tool("get_brief")).structuredContent["episode"]
            }
            readings = await session.call_tool("run_experiment", EXPERIMENT | handle)
            return await session.call_tool("seal", seal_from(readings.structuredContent) | handle)

    assert asyncio.run(play()).structuredContent["pass"]
