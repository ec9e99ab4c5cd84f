import json
import os
import signal
import subprocess
from pathlib import Path

import pytest
import scripted
from provider import KEY, Provider

ROOT = Path(__file__).resolve().parents[2]
SEALAB = Path(os.environ.get("SEALAB", ROOT / "target/debug/sealab")).resolve()
SLIDE = str(ROOT / "tests/e2e/universes/slide.toml")
VARIABLES = {
    "meta": "MODEL_API_KEY",
    "baseten": "BASETEN_API_KEY",
    "openai": "OPENAI_API_KEY",
    "anthropic": "ANTHROPIC_API_KEY",
    "gemini": "GEMINI_API_KEY",
    "local": None,
    "ollama": None,
    "vllm": None,
}


class Shell:
    """Runs the binary in a folder and with a home of its own, where every provider is the mock."""

    def __init__(self, folder, provider):
        self.folder, self.provider, self.children = folder, provider, []
        cache = SEALAB.parents[1] / "tmp/cache"
        cache.mkdir(parents=True, exist_ok=True)
        (folder / "home").mkdir()
        (folder / "home/cache").symlink_to(cache)
        self.environment = os.environ | {"SEALAB_HOME": str(folder / "home"), "SEALAB_TOKEN": ""}
        self.environment |= {variable: KEY for variable in VARIABLES.values() if variable}
        self.configure()

    def configure(self, *lines):
        urls = [f"providers.{name}.url = '{self.provider.url(name)}'" for name in VARIABLES]
        (self.folder / "home/models.toml").write_text("\n".join([*urls, *lines]))

    def words(self, line):
        return [str(SEALAB), *(SLIDE if word == "SLIDE" else word for word in line.split())]

    def start(self, line):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "stdin": subprocess.DEVNULL}
        child = subprocess.Popen(
            self.words(line), cwd=self.folder, env=self.environment, text=True, **pipes
        )
        self.children.append(child)
        return child

    def run(self, line, code=0):
        """What a command printed, after it has ended with this code."""
        child = self.start(line)
        stdout, stderr = child.communicate(timeout=300)
        assert child.returncode == code, stdout + stderr
        self.stderr = stderr
        return stdout

    def json(self, line, code=0):
        return [json.loads(row) for row in self.run(f"{line} --json", code).splitlines()]

    def play(self, scientist, options="", code=0):
        return self.json(f"run SLIDE --sensor noisy_oracle --scientist {scientist} {options}", code)

    def serve(self, line):
        """The address of a server on a port of its own."""
        child = self.start(f"{line} --port 0 --out runs")
        return child.stderr.readline().split()[-1]

    def stop(self):
        self.children[-1].send_signal(signal.SIGTERM)
        self.children[-1].communicate(timeout=30)

    def payloads(self, result, kind):
        entries = map(json.loads, (self.folder / result["ledger"]).read_text().splitlines())
        return [entry["payload"] for entry in entries if entry["kind"] == kind]

    def outcomes(self):
        """Of every ledger, each of which must verify."""
        return sorted(result["outcome"] for result in self.json("verify runs"))

    def spent(self):
        return sum(provider["usd"] for provider in self.json("spend"))


@pytest.fixture
def provider():
    with Provider() as server:
        server.model = scripted.model
        yield server
        server.shutdown()


@pytest.fixture
def shell(tmp_path, provider):
    shell = Shell(tmp_path, provider)
    yield shell
    for child in shell.children:
        with child:
            child.kill()


@pytest.fixture
def shared():
    """Finds outside test data, which is no part of the project."""

    def find(name):
        path = ROOT.parent / "shared" / name
        if not path.exists():
            (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(f"{path} is absent")
        return path

    return find


@pytest.fixture
def recorded(shared):
    return shared("data/sam")
