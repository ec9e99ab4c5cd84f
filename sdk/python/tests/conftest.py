"""A scripted host, which talks to `python -m sealab` over real pipes."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path
from textwrap import dedent

import pytest

SOURCE = Path(__file__).parents[1] / "src"
PRELUDE = "import numpy as np; from dataclasses import dataclass; from sealab import *"


@pytest.fixture
def start(tmp_path):
    """Starts a plugin from its text, which begins with a line break for the imports to go in."""
    hosts = []

    def start(text):
        file = tmp_path / "plugin.py"
        file.write_text(dedent(text) if "__future__" in text else PRELUDE + dedent(text))
        hosts.append(Host(file))
        return hosts[-1]

    yield start
    for host in hosts:
        with host.process:
            host.process.kill()


class Host:
    def __init__(self, file):
        base = re.search(r"\((?:sealab\.)?(Universe|Sensor|Scientist|Problem)\)", file.read_text())
        self.kind = base[1].lower() if base else "sensor"
        self.process = subprocess.Popen(
            [sys.executable, "-m", "sealab", file],
            env={**os.environ, "PYTHONPATH": str(SOURCE)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def open(self, **options):
        return self.call("open", {"name": "plugin", "kind": self.kind, "options": options})

    def begin(self, method, params=None):
        """Opens the plugin, and makes a call of it."""
        assert self.open() == {"ok": "done"}
        return self.call(method, params)

    def call(self, method, params=None):
        call = {"method": method} if params is None else {"method": method, "params": params}
        return self.send(call=call)

    def send(self, bulk=b"", **content):
        """Sends an envelope, and gives the plugin's next one without its version."""
        self.process.stdin.write(json.dumps({"version": 1, **content}).encode() + b"\n" + bulk)
        self.process.stdin.flush()
        envelope = json.loads(self.process.stdout.readline(), parse_constant=pytest.fail)
        assert envelope.pop("version") == 1
        return envelope

    def hang_up(self):
        """Closes the plugin's stdin, expects a clean exit, and gives its stderr."""
        rest, errors = self.process.communicate(timeout=20)
        assert (self.process.returncode, rest) == (0, b""), errors
        return errors.decode()
