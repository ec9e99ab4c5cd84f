import os
import subprocess
from pathlib import Path


def test_conforms() -> None:
    # The host supplies the `sealab` package to the plugin, so this test does without it.
    host = os.environ.get("SEALAB", "sealab")
    subprocess.run([host, "plugin", "check", Path(__file__).parent], check=True)
