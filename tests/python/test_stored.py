"""What an earlier sealab stored must keep opening. `tests/stored/README.md` says how it was made."""

import json
import shutil
import tarfile

import pytest
from conftest import ROOT


@pytest.mark.parametrize(
    "path", sorted((ROOT / "tests/stored").glob("*.tar.xz")), ids=lambda path: path.name
)
def test_every_stored_format_opens_whole(shell, path):
    with tarfile.open(path) as archive:
        archive.extractall(shell.folder, filter="data")
    shutil.copytree(shell.folder / "stored-home", shell.folder / "home", dirs_exist_ok=True)
    expected = json.loads((shell.folder / "expected.json").read_text())

    assert {own["ledger"]: own["head"] for own in shell.json("verify runs")} == expected["heads"]
    (report,) = shell.json("report runs/study")
    assert [cell["error"]["value"] for cell in report["cells"]] == expected["errors"]
    assert shell.spent() == pytest.approx(expected["usd"]) and expected["usd"] > 0
    (again,) = shell.json("problem ellipsoid measure --d 6 --trials 40")
    assert again["n50"] == expected["n50"] and len(shell.payloads(again, "record")) == 1

    # The user's key, the lock file and the WebAssembly plugin that it lists.
    (episode,) = shell.json("run slide.toml --sensor laggy --scientist reference")
    assert episode["true_constants"] == expected["constants"] and episode["outcome"] == "graded"
    assert episode["plugins"]["sensor"]["transport"] == "wasm"
    # The cache of replies. Without a key nothing can be bought.
    shell.environment["MODEL_API_KEY"] = ""
    (replayed,) = shell.json("run slide.toml --sensor oracle --scientist ./asker:model=spark")
    assert shell.payloads(replayed, "seal")[0]["explanation"] == "Stored."
