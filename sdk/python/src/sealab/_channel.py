"""Envelopes as JSON lines, to and from the host."""

import json
import threading
from io import BufferedReader, BufferedWriter
from typing import Any, TypeVar

import numpy as np

from ._codec import decode, encode
from .errors import Closed, Error, Failed, Invalid

INTERFACE_VERSION = 1

T = TypeVar("T")


class HungUp(BaseException):
    """The host has gone. Not an `Exception`, so that a plugin's handlers let it by."""


class Channel:
    def __init__(self, incoming: BufferedReader, outgoing: BufferedWriter) -> None:
        self._incoming = incoming
        self._outgoing = outgoing
        # Replies carry no id, so a plugin's threads must take turns.
        self._turn = threading.Lock()

    def ask(self, shape: type[T], method: str, params: object = None) -> T:
        """Makes a call of the host whose reply holds a `shape`."""
        (payload,) = self.call(method, params).values()
        return decode(shape, payload)

    def call(self, method: str, params: object = None) -> Any:
        """Makes a call of the host, and gives its reply or raises its error."""
        call = {"method": method} if params is None else {"method": method, "params": params}
        with self._turn:
            self.send(call=call)
            envelope = self.receive()
        if "error" in envelope:
            error = envelope["error"]
            kind = {Invalid.kind: Invalid, Closed.kind: Closed}.get(error["kind"], Failed)
            raise kind(error["message"], error.get("hint"))
        return envelope["ok"]

    def send(self, **content: object) -> None:
        envelope = encode({"version": INTERFACE_VERSION, **content})
        line = json.dumps(envelope, separators=(",", ":"), ensure_ascii=False)
        try:
            self._outgoing.write(line.encode(errors="replace") + b"\n")
            self._outgoing.flush()
        except BrokenPipeError:
            raise HungUp from None

    def send_error(self, error: Error) -> None:
        self.send(error={"kind": error.kind, "message": error.message, "hint": error.hint})

    def receive(self) -> dict[str, Any]:
        """The next envelope. Each plane of a `frames` reply has its bytes as its `data`."""
        line = self._incoming.readline()
        if not line.endswith(b"\n"):
            raise HungUp
        envelope: dict[str, Any] = json.loads(line)
        if envelope["version"] != INTERFACE_VERSION:
            raise Failed(
                f"the host speaks interface version {envelope['version']}, "
                f"and this SDK version {INTERFACE_VERSION}",
                "use the SDK of the sealab that runs the plugin",
            )
        reply = envelope.get("ok")
        for frame in reply.get("frames", []) if isinstance(reply, dict) else []:
            for plane in frame["planes"]:
                data = plane["data"] = np.empty(plane["data"], np.uint8)
                if self._incoming.readinto(data.data) != data.size:
                    raise HungUp
        return envelope
