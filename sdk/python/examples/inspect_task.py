"""An Inspect AI task, whose reward comes from the server and not from the model's words.

sealab serve generated --sensor noisy_oracle
inspect eval inspect_task.py --model openai/gpt-5.4-mini
"""

import json
from typing import Any

from anyio.to_thread import run_sync
from inspect_ai import Task, task
from inspect_ai.dataset import Sample
from inspect_ai.scorer import Score, Scorer, Target, mean, scorer, stderr
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolDef, ToolParams
from inspect_ai.util import store
from sealab import Tool
from sealab.client import Client


def as_inspect_tool(client: Client, tool: Tool) -> ToolDef:
    async def execute(**kwargs: Any) -> str:
        step = await run_sync(client.step, tool.name, kwargs)
        if step.done and "reward" not in store():
            store().set("reward", step.reward)
        return step.text

    return ToolDef(execute, tool.name, tool.description, ToolParams(**tool.parameters), False)


@solver
def episode(url: str) -> Solver:
    async def solve(state: TaskState, generate: Generate) -> TaskState:
        client = Client(url)
        state.user_prompt.text = json.dumps(await run_sync(client.reset, state.metadata["seed"]))
        state.tools = [as_inspect_tool(client, tool).as_tool() for tool in client.tools()]
        return await generate(state)

    return solve


@scorer(metrics=[mean(), stderr()])
def reward() -> Scorer:
    async def score(state: TaskState, target: Target) -> Score | None:
        # An episode without a seal earns 0, and a fault of the server is left unscored.
        earned = state.store.get("reward", 0.0)
        return None if earned is None else Score(value=earned)

    return score


@task
def sealab(url: str = "http://127.0.0.1:7325", worlds: int = 10) -> Task:
    samples = [Sample("The brief goes here.", metadata={"seed": seed}) for seed in range(worlds)]
    return Task(samples, solver=episode(url), scorer=reward(), message_limit=80)
