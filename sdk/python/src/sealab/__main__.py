"""`python -m sealab FILE` serves the plugin in FILE on stdin and stdout."""

import os
import sys
from pathlib import Path

from ._channel import Channel
from ._server import serve


def main() -> None:
    if len(sys.argv) != 2:
        print("usage: python -m sealab FILE", file=sys.stderr)
        sys.exit(2)
    serve(Path(sys.argv[1]).resolve(), _take_over_stdio())


def _take_over_stdio() -> Channel:
    """Moves the protocol to descriptors that neither C code nor child processes know of."""
    channel = Channel(os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb"))
    with open(os.devnull, "rb") as nothing:
        os.dup2(nothing.fileno(), 0)
    os.dup2(2, 1)
    # Unlike stdout, stderr is flushed at each line, so a crash loses nothing that was printed.
    sys.stdout = sys.stderr
    return channel


if __name__ == "__main__":
    main()
