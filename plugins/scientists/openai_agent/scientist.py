"""Hands the lab's tools to a model, until it seals or stops."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from openai import OpenAI
from sealab import Failed, Invalid, Lab, Scientist


@dataclass
class Agent(Scientist):
    model: str = "spark"

    def investigate(self, lab: Lab) -> None:
        client = OpenAI()  # It finds the gate, and this episode's token, in the environment.
        tools: Any = [{"type": "function", "function": asdict(tool)} for tool in lab.tools()]
        messages: Any = [{"role": "user", "content": json.dumps(lab.use_tool("get_brief"))}]
        while True:
            reply = client.chat.completions.create(model=self.model, messages=messages, tools=tools)
            messages.append(reply.choices[0].message.to_dict())
            if not messages[-1].get("tool_calls"):
                return
            for call in messages[-1]["tool_calls"]:
                try:
                    result = lab.use_tool(call["function"]["name"], call["function"]["arguments"])
                except (Invalid, Failed) as refusal:
                    result = {"error": str(refusal)}
                if result.get("sealed"):
                    return
                content = json.dumps(result)
                messages.append({"role": "tool", "tool_call_id": call["id"], "content": content})
