"""Ways to pass the `slide` universe, which know its form but must measure its constant."""

import json
import re

import numpy as np

LAW = "x'' = -k * x'; y'' = 0"
EXPERIMENT = {"controls": {"push": 150}, "seconds": 5}
CODE = """
from scipy.optimize import curve_fit
import time
t, x = experiments[0]["times"], experiments[0]["values"]["x"]
push = experiments[0]["controls"]["push"]
path = lambda t, k: 50 + push * (1 - np.exp(-k * t)) / k
print({"k": float(curve_fit(path, t, x, [1.0], nan_policy="omit")[0][0])}, len(questions), time.time())
"""
FIT = {"law": LAW, "constants": [{"name": "k", "guess": 1}]}


def seal_of(k):
    return {"law": LAW, "constants": [{"name": "k", "value": k}]}


def seal_from(readings):
    """Fits the result of `EXPERIMENT`."""
    t, x = np.array(readings["times"]), np.array(readings["values"]["x"], float)
    k = np.linspace(0.1, 0.5, 2001)[:, None]
    misses = np.nansum((50 + 150 * (1 - np.exp(-k * t)) / k - x) ** 2, axis=1)
    return {"law": LAW, "constants": {"k": float(k[misses.argmin(), 0])}}


def calls(*pairs):
    listed = [
        {
            "id": f"call-{name}-{number}",
            "type": "function",
            "function": {
                "name": name,
                "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments),
            },
        }
        for number, (name, arguments) in enumerate(pairs)
    ]
    return {"tool_calls": listed}


def model(request):
    """Experiments, computes once it has the questions, and seals the number that came out."""
    said = "\n".join(message["content"] or "" for message in request["messages"])
    tools = [tool["function"]["name"] for tool in request.get("tools", [])]
    found = re.search(r"""["']k["']: ?([\d.]+)""", said)
    if request.get("response_format", {}).get("json_schema", {}).get("name") == "review":
        return {"content": json.dumps({"critique": "Check the drag.", "revise": True})}
    if "response_format" in request:
        return {"content": json.dumps(seal_of(float(found[1])) | {"forecast": [], "start": ""})}
    if "experiments_left" not in said:
        return calls(("run_experiment", EXPERIMENT), ("run_experiment", EXPERIMENT))
    if not found and ("seal" in tools or "run_experiment" not in tools):
        return calls(("run_python", {"code": CODE}) if "run_python" in tools else ("fit", FIT))
    if "seal" in tools:
        return calls(("seal", seal_of(float(found[1]))))
    return {"content": "It slows in proportion to its speed."}


def patient(request):
    """Passes the checks of `doctor --live`, and forfeits any episode."""
    if "tools" not in request:
        return {"content": '{"total": 5}'}
    has_result = len(request["messages"]) > 1
    return {"content": "413 g"} if has_result else calls(("weigh", {"stone": 7}))
