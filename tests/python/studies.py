"""What the tests of studies share."""

import csv
import json
import shutil

from conftest import SLIDE

USUAL = {
    "name": "trial",
    "universes": [SLIDE],
    "sensors": ["oracle", "noisy_oracle"],
    "scientists": ["reference", "idle"],
    "seeds": 8,
}


def write(shell, more="", **changes):
    """Writes `trial.toml`. `more` is TOML that follows the keys."""
    keys = "".join(f"{key} = {json.dumps(value)}\n" for key, value in (USUAL | changes).items())
    (shell.folder / "trial.toml").write_text(keys + more)


def study(shell, options="", out="out", code=0):
    results = shell.json(f"study trial.toml --out {out} {options}", code)
    return results[0] if results else None


def rows(shell, out="out"):
    return list(csv.DictReader(shell.run(f"report {out} --csv -").splitlines()))


def journal(shell, out="out"):
    """The whole lines of every shard."""
    paths = (shell.folder / out).glob("shards/*/rows.ndjson")
    return [json.loads(line) for path in paths for line in path.read_text().split("\n")[:-1]]


def copy(shell, source, *names):
    for name in names:
        shutil.copytree(shell.folder / source, shell.folder / name)


def plugin(shell, name, kind, code, manifest=""):
    (shell.folder / name).mkdir(exist_ok=True)
    (shell.folder / name / "own.py").write_text("import numpy as np, sealab\n" + code)
    (shell.folder / name / "plugin.toml").write_text(
        f"name = 'unruly'\nkind = '{kind}'\nversion = '1'\npython = 'own.py'\n{manifest}"
    )
    return f"./{name}"
