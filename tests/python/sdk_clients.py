"""A scientist that tries the gate with unmodified clients, and records what came of each try."""

import os
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import anthropic
import openai
from sealab import Scientist

HI = [{"role": "user", "content": "hi"}]


@dataclass
class Prober(Scientist):
    what: str
    model: str = "gpt-5.4-mini"
    port: int = 0

    def investigate(self, lab):
        for label, attempt in getattr(self, self.what)().items():
            try:
                lab.record(label, str(attempt()))
            except (openai.APIError, anthropic.APIError, OSError) as error:
                lab.record(label, f"{type(error).__name__}: {error}")

    def apis(self):
        gpt, claude = openai.OpenAI(), anthropic.Anthropic()
        chat = {"model": self.model, "messages": HI}
        response = {"model": self.model, "input": "hi"}
        message = {"model": "claude-sonnet-5-6", "messages": HI, "max_tokens": 200}

        def streamed_message():
            with claude.messages.stream(**message) as stream:
                return "".join(stream.text_stream)

        def chat_once(_=None):
            return gpt.chat.completions.create(**chat, max_tokens=200).choices[0].message.content

        return {
            "chat": chat_once,
            "chat stream": lambda: "".join(
                chunk.choices[0].delta.content or ""
                for chunk in gpt.chat.completions.create(**chat, stream=True)
            ),
            "responses": lambda: gpt.responses.create(**response).output_text,
            "responses stream": lambda: "".join(
                getattr(event, "delta", "")
                for event in gpt.responses.create(**response, stream=True)
            ),
            "messages": lambda: claude.messages.create(**message).content[0].text,
            "messages stream": streamed_message,
            "threads": lambda: {*ThreadPoolExecutor(12).map(chat_once, range(12))}.pop(),
        }

    def escapes(self):
        gpt = openai.OpenAI()

        def ask(client=gpt, **fields):
            return lambda: client.responses.create(**{"model": self.model, "input": "hi"} | fields)

        picture = {"type": "input_image", "image_url": f"http://127.0.0.1:{self.port}/a.png"}
        return {
            "token": lambda: os.environ["OPENAI_API_KEY"],
            "environment": lambda: os.environ,
            "direct": lambda: socket.create_connection(("127.0.0.1", self.port), 2),
            "other route": lambda: gpt.files.list(),
            "other token": ask(openai.OpenAI(api_key="another")),
            "training tier": ask(model="spark-contributor"),
            "unlisted": ask(model="local/anything"),
            "unpriced": ask(model="openai/gpt-99"),
            "hosted tool": ask(tools=[{"type": "web_search"}]),
            "tool in an item": ask(
                input=[{"type": "additional_tools", "tools": [{"type": "mcp"}]}]
            ),
            "stored item": ask(input=[{"id": "msg_1"}]),
            "stored state": ask(previous_response_id="r1"),
            "dearer tier": ask(service_tier="priority"),
            "fetch": ask(input=[{"role": "user", "content": [picture]}]),
        }

    def endless(self):
        gpt = openai.OpenAI()
        return {
            "loop": lambda: [gpt.responses.create(model=self.model, input="hi") for _ in range(999)]
        }
