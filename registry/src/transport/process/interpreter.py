"""Runs an agent's code, with what the agent was shown as its variables."""

import json
import linecache
import os
import sys
import traceback
from typing import Any

import numpy as np

NAME = "your code"


def with_arrays(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: with_arrays(item) for key, item in value.items()}
    if not isinstance(value, list):
        return value
    if value and all(item is None or type(item) is float for item in value):
        return np.array(value, float)
    return [with_arrays(item) for item in value]


job = json.load(sys.stdin)
# The host takes any failure before this line as its own.
print("ready")
os.dup2(sys.stdout.fileno(), sys.stderr.fileno())
linecache.cache[NAME] = (0, None, job["code"].splitlines(keepends=True), NAME)
np.random.seed(0)
try:
    scope = {"__name__": "__main__", "np": np, **with_arrays(job["variables"])}
    exec(compile(job["code"], NAME, "exec"), scope)  # noqa: S102
except Exception as error:  # noqa: BLE001
    traceback.print_exception(
        error.with_traceback(error.__traceback__ and error.__traceback__.tb_next)
    )
