"""Plays episodes on a running `sealab serve`."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from ._codec import encode
from .errors import Failed, Invalid
from .scientist import Tool


@dataclass(frozen=True)
class Step:
    """What one call of a tool led to."""

    result: dict[str, Any] | None
    error: str | None
    """Why the call was refused."""
    reward: float | None
    """The grade's, in the step that ends the episode. 0 in all others, and `None` after a fault."""
    done: bool

    @property
    def text(self) -> str:
        """What to show a model."""
        return json.dumps(self.result) if self.error is None else f"error: {self.error}"


class Client:
    """Holds one episode at a time, so each thread needs its own. `token` defaults to SEALAB_TOKEN."""

    def __init__(self, url: str = "http://127.0.0.1:7325", token: str | None = None) -> None:
        self._url = urlsplit(url.rstrip("/"))
        if self._url.scheme not in ("http", "https"):
            raise Invalid(f"`{url}` is not an address like http://127.0.0.1:7325")
        token = token or os.environ.get("SEALAB_TOKEN")
        self._headers = {"Authorization": f"Bearer {token}"} if token else {}

    def tools(self) -> list[Tool]:
        listed = self._post("step", {"action": {"type": "list_tools"}})["observation"]["tools"]
        return [Tool(tool["name"], tool["description"], tool["input_schema"]) for tool in listed]

    def reset(self, seed: int | None = None) -> dict[str, Any]:
        """Opens an episode, and gives its brief. One that was still open is forfeited."""
        return dict(self._post("reset", {"seed": seed})["observation"])

    def step(self, tool: str, arguments: Mapping[str, Any] | str = "{}") -> Step:
        """`arguments` may be JSON text, as a model writes them."""
        action = {"type": "call_tool", "tool_name": tool, "arguments": arguments}
        answer = self._post("step", {"action": action})
        seen = answer["observation"]
        error = seen["error"] and seen["error"]["message"]
        return Step(seen["result"], error, answer["reward"], answer["done"])

    def _post(self, route: str, body: object) -> Any:
        kind = HTTPSConnection if self._url.scheme == "https" else HTTPConnection
        connection, text = kind(self._url.netloc), json.dumps(encode(body))
        try:
            connection.request("POST", f"{self._url.path}/{route}", text, self._headers)
            response = connection.getresponse()
            answer = response.read()
        except OSError as cause:
            message = f"cannot reach {self._url.geturl()}: {cause}"
            raise Failed(message, "start `sealab serve`") from None
        finally:
            connection.close()
        if response.status != 200:
            raise (Invalid if response.status < 500 else Failed)(answer.decode())
        if cookie := response.getheader("Set-Cookie"):
            self._headers["Cookie"] = cookie.split(";")[0]
        return json.loads(answer)
