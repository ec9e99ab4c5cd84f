"""Opens a port inside the sandbox, hands it to the host, and then becomes the plugin."""

import os
import socket
import sys

with socket.create_server(("127.0.0.1", 0), backlog=1024) as port:
    with socket.socket(fileno=os.dup(sys.stdin.fileno())) as host:
        socket.send_fds(host, [b"."], [port.fileno()])
    address = f"http://127.0.0.1:{port.getsockname()[1]}"

os.environ["OPENAI_BASE_URL"] = os.environ["OPENAI_API_BASE"] = f"{address}/v1"
os.environ["ANTHROPIC_BASE_URL"] = os.environ["ANTHROPIC_API_BASE"] = address
os.execv(sys.argv[1], sys.argv[1:])
