"""A hash-chained JSON-lines ledger, with each entry handed to the operating system at once."""

import hashlib
from datetime import UTC, datetime
from typing import BinaryIO

import orjson


def encode(value: object) -> bytes:
    return orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY)


class Ledger:
    def __init__(self, file: BinaryIO) -> None:
        self.file, self.entries, self.head = file, 0, "0" * 64

    def append(self, kind: str, payload: object) -> None:
        stamp = {"version": 1, "index": self.entries, "time": datetime.now(UTC)}
        text = encode(stamp | {"kind": kind, "payload": payload, "prev": self.head})[:-1]
        self.entries, self.head = self.entries + 1, hashlib.sha256(text).hexdigest()
        self.file.write(b'%s,"hash":"%s"}\n' % (text, self.head.encode()))
