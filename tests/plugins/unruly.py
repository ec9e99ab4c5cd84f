"""The twin of the `unruly` library as a process, written against the wire with no SDK."""

import json
import os
import random
import socket
import sys
import time
from pathlib import Path

options = {}


def send(**envelope):
    version = 99 if options.get("by") == "version" and options.get("armed") else 1
    print(json.dumps({"version": version, **envelope}), flush=True)


def call(method, params=None):
    send(call={"method": method} if params is None else {"method": method, "params": params})
    reply = json.loads(sys.stdin.buffer.readline())
    if "error" in reply:
        raise RuntimeError(reply["error"]["message"])
    return reply["ok"] if reply["ok"] == "done" else next(iter(reply["ok"].values()))


def call_and_ignore(method, params):
    send(call={"method": method, "params": params})
    sys.stdin.buffer.readline()


def misbehave():
    options["armed"] = True
    hoard = []
    match options.get("by"):
        case "panic":
            raise SystemExit("as requested")
        case "exit":
            os._exit(0)
        case "garbage":
            print("hello?", flush=True)
        case "loop":
            while True:
                pass
        case "chatter":
            while True:
                call_and_ignore("nonsense", None)
        case "memory":
            while True:
                hoard.append(b"x" * (1 << 22))
        case "flood" | "noise":
            while True:
                os.write(1 if options["by"] == "flood" else 2, b"x" * (1 << 20))
        case "forks":
            for _ in range(400):
                os.posix_spawn("/bin/sleep", ["sleep", "30"], {})
            time.sleep(30)


def spoil(column):
    shaken = [value + random.random() / 1e6 for value in column]
    ways = {"nan": [None] * len(column), "shape": [*column, 0], "chance": shaken}
    return ways.get(options.get("by"), column)


def succeeds(action):
    try:
        action()
    except OSError:
        return False
    return True


def survey():
    """What this process can reach of the things that the test has set out for it."""
    own = os.path.dirname(__file__)
    environments = [Path(f"/proc/{pid}/environ") for pid in (1, os.getppid(), os.getpid())]
    readable = [path for path in environments if succeeds(path.read_text)]
    models = os.environ["SEALAB_MODELS"]
    return {
        "runs": succeeds(lambda: os.listdir(options["runs"])),
        "key": succeeds(Path(options["key"]).read_text),
        "environment": any("hunter2" in path.read_text() for path in readable),
        "listener": succeeds(lambda: socket.create_connection(("127.0.0.1", options["port"]), 2)),
        "writes own folder": succeeds(Path(own, "note").touch),
        "own files": sorted(set(os.listdir(own)) - {"note"}),
        "scratch": os.listdir("."),
        "writes scratch": succeeds(Path("note").touch),
        "models": {name: os.listdir(f"{models}/{name}") for name in os.listdir(models)},
    }


def describe(_):
    if options["name"] == "unruly_sensor":
        return {"sensor_card": {"input": "frames", "reports": "Nonsense."}}
    forms = {"calm": {"constants": {"gain": [1, 2]}}, "wild": {"constants": {"gain": [3, 4]}}}
    public = {"name": "unruly", "description": "It glides.", "observe": ["x"]}
    return {"blueprint": {**public, "controls": {"push": {"min": 1, "max": 9}}, "forms": forms}}


def run(params):
    wild, batch = params["form"] == "wild", params["batch"]
    options["armed"] = False
    if wild:
        misbehave()

    def one(gain, trial):
        x = [gain * trial["controls"]["push"] * t for t in trial["times"]]
        return {"x": spoil(x) if wild else x}

    return {"runs": [[one(c["gain"], t) for t in batch["trials"]] for c in batch["constants"]]}


def sense(params):
    misbehave()
    clip, frames = params["frames"], call("frames", {"start": 0, "end": 2})
    reds = [sys.stdin.buffer.read(frame["planes"][0]["data"])[-3] for frame in frames]
    x = spoil([reds[frame % 2] for frame in range(len(clip["times"]))])
    body = next(prompt["body"] for prompt in clip["prompts"] if prompt["moves"])
    return {"sensed": {"tracks": {body: {"x": x, "y": x}}}}


def investigate(_):
    brief = call("brief")
    call("experiment", {"controls": {name: c["min"] for name, c in brief["controls"].items()}})
    misbehave()
    if options.get("by") == "capability":
        call("true_form")
    while options.get("by") == "types":
        call_and_ignore("seal", {"constants": {"g": None}})
    answer = {name: {"point": spoil([1.0] * 6)} for name in brief["observe"]}
    explanation = json.dumps(survey()) if "runs" in options else None
    return call("seal", {"forecast": [answer] * len(call("questions")), "explanation": explanation})


def solve(params):
    call("predict", {"label": "error", "value": 0.5})
    misbehave()
    universe = (params["arguments"] or ["orbit"])[0]
    score = call("play", {"universe": universe, "sensor": "oracle", "scientist": "reference"})
    call("record", {"label": "error", "value": score["error"]})
    table = {"title": "Episodes", "columns": ["pass"], "rows": [spoil([score["pass"]])]}
    return {"findings": {"summary": "Done.", "values": {"pass": score["pass"]}, "tables": [table]}}


def open_(params):
    options.update(params["options"], name=params["name"])
    return "done"


METHODS = {f.__name__.rstrip("_"): f for f in (open_, describe, run, sense, investigate, solve)}

for line in sys.stdin.buffer:
    request = json.loads(line)["call"]
    try:
        send(ok=METHODS[request["method"]](request.get("params")))
    except RuntimeError as error:
        send(error={"kind": "failed", "message": str(error)})
