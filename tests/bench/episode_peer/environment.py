"""The same episode as an OpenEnv environment, on OpenEnv's own server.

    python -m episode_peer.environment UNIVERSE_FILE PORT FOLDER

Steps run on the event loop, which is quicker than the server's threads, under uvloop and without
compression. It takes only a forecast, and checks far less than sealab does.
"""

import hashlib
import hmac
import os
import sys
from pathlib import Path
from typing import Any

import numpy as np
import uvicorn
from openenv.core.env_server import Environment, State, create_fastapi_app
from openenv.core.env_server.mcp_types import CallToolAction, CallToolObservation

from .exam import TESTS, draw, split
from .laws import frame_times
from .ledger import Ledger, encode
from .play import by_axis, observe
from .universe import Universe

UNIVERSE, OUT = Universe(Path(sys.argv[1])), Path(sys.argv[3])
BRIEF = {name: UNIVERSE.file[name] for name in ["description", "observe", "start", "controls"]}
AXES = len(UNIVERSE.observe)


class Lab(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True

    def reset(self, seed: int = 0, **_: Any) -> CallToolObservation:
        secret = hmac.digest(b"bench", f"{UNIVERSE.name} {seed}".encode(), "sha256")
        self.random = random = np.random.default_rng(int.from_bytes(secret))
        self.form = list(UNIVERSE.forms.values())[random.integers(len(UNIVERSE.forms))]
        low, high = self.form.ranges.T
        self.constants = low + (high - low) * random.random(len(low))
        self.exam = draw(UNIVERSE, self.form, self.constants, random)
        world = {"secret": secret.hex(), "form": self.form.name, "constants": self.constants}
        self.reveal = {"world": world, "salt": os.urandom(32).hex(), "universe_file": UNIVERSE.text}
        commitment = hashlib.sha256(encode(self.reveal)).hexdigest()
        self.ledger = Ledger(open(OUT / f"{commitment[:12]}.jsonl", "xb", buffering=0))  # noqa: SIM115
        self.ledger.append("open", {"brief": BRIEF, "commitment": commitment})
        return CallToolObservation(tool_name="get_brief", result=BRIEF)

    def step(self, action: CallToolAction, **_: Any) -> CallToolObservation:
        result = getattr(self, action.tool_name)(**action.arguments)
        ending = {"reward": result["reward"], "done": True} if "reward" in result else {}
        return CallToolObservation(tool_name=action.tool_name, result=result, **ending)

    async def reset_async(self, seed: int = 0, **_: Any) -> CallToolObservation:
        return self.reset(seed)

    async def step_async(self, action: CallToolAction, **_: Any) -> CallToolObservation:
        return self.step(action)

    @property
    def state(self) -> State:
        return State()

    def run_experiment(self, controls: dict[str, float], seconds: float) -> dict[str, Any]:
        times = frame_times(seconds)
        path = self.form.run(self.constants, UNIVERSE.trials([{"controls": controls}]), times[None])
        readings = by_axis(observe(path, AXES, self.random))[0]
        trial = {"controls": controls, "times": times}
        seen = dict(zip(UNIVERSE.observe, readings, strict=False))
        self.ledger.append("experiment", {"trial": trial, "readings": seen})
        values = {name: column.round(4).tolist() for name, column in seen.items()}
        return {"controls": controls, "times": times.round(6).tolist(), "values": values}

    def get_questions(self) -> dict[str, Any]:
        trials = enumerate(zip(self.exam.trials.tolist(), self.exam.times.tolist(), strict=True))
        questions = [
            {
                "controls": dict(zip(UNIVERSE.controls, row, strict=True)),
                "times": times,
                "stretch": test >= TESTS,
            }
            for test, (row, times) in trials
        ]
        self.ledger.append("questions", questions)
        return {"questions": questions}

    def seal(self, forecast: list[dict[str, Any]]) -> dict[str, Any]:
        self.ledger.append("seal", {"forecast": forecast})
        points = np.array(self.exam.truth)
        columns = [[answer[name]["point"] for name in UNIVERSE.observe] for answer in forecast]
        split(points)[..., :AXES] = np.swapaxes(columns, 1, 2)
        grade = self.exam.grade(points, np.zeros_like(split(points)), points, AXES)
        self.ledger.append(
            "truth", {"probes": split(self.exam.truth), "span": split(self.exam.spans)}
        )
        self.ledger.append("grade", grade)
        self.ledger.append("reveal", self.reveal)
        self.ledger.file.close()
        return {name: float(value) for name, value in grade.items()} | {"head": self.ledger.head}


app = create_fastapi_app(Lab, CallToolAction, CallToolObservation, max_concurrent_envs=1024)
uvicorn.run(app, port=int(sys.argv[2]), log_level="critical", ws_per_message_deflate=False)
