"""The conformance kit, for a plugin's own tests."""

import os


def assert_conforms(folder: str | os.PathLike[str]) -> None:
    """Runs `sealab plugin check` on `folder`, and raises `AssertionError` if a check fails.

    The host is the program that `SEALAB` names, or else `sealab`.
    """
    import subprocess  # Only tests need it, and every import delays every episode.

    host = os.environ.get("SEALAB", "sealab")
    command = [host, "plugin", "check", os.path.abspath(folder)]
    try:
        kit = subprocess.run(command, check=False, capture_output=True, text=True, errors="replace")
    except OSError as cause:
        raise AssertionError(f"cannot run {host}: {cause}; set SEALAB to its path") from None
    if kit.returncode != 0:
        raise AssertionError(f"the plugin does not conform:\n{kit.stdout}{kit.stderr}")
