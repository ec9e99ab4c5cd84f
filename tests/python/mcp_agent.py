"""An outside agent for one episode of `slide`, which writes down all that it is told."""

import asyncio
import json
import sys

from mcp import Client
from scripted import EXPERIMENT, seal_from


async def play(client, way="fit"):
    """The reply to its seal."""
    brief = (await client.call_tool("get_brief")).structured_content
    own = {key: brief[key] for key in ("episode",) if key in brief}
    if way == "dawdle":
        await asyncio.sleep(60)
    readings = (await client.call_tool("run_experiment", EXPERIMENT | own)).structured_content
    if way == "leave":
        return None
    return (await client.call_tool("seal", seal_from(readings) | own)).structured_content


async def main(url, way):
    async with Client(url) as client:
        print(json.dumps(await play(client, way)))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
