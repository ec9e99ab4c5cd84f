"""A stand-in for the providers of models. It refuses what each refuses, and fails on request."""

import json
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from provider_rules import Refusal, check
from provider_streams import chat_events, message_events, response_events

KEY = "sk-a-secret-that-must-stay-hidden"
INPUT_TOKENS, OUTPUT_TOKENS = 1000, 100


def error(status, message, code=None, **headers):
    return {"status": status, "body": {"error": {"message": message, "code": code}}} | headers


CUT = {"cut": "cleanly"}
DROPPED = {"cut": "abruptly"}


class Provider(ThreadingHTTPServer):
    """`model` gives the assistant's message for a request. `trouble` may give a failure instead."""

    daemon_threads = True
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.model = lambda request: {"content": "hello"}
        self.trouble = lambda number, request: None
        self.requests, self.times, self.refusals, self.answered = [], [], [], []
        self.output_tokens, self.delay = OUTPUT_TOKENS, 0
        self.lock, self.busy, self.most_busy = threading.Lock(), 0, 0
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, name):
        return f"http://127.0.0.1:{self.server_port}/{name}/v1"

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):
            super().handle_error(request, address)


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_POST(self):
        server, (_, name, _, route) = self.server, self.path.split("/", 3)
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        with server.lock:
            number = len(server.requests)
            server.requests.append(request)
            server.times.append(time.monotonic())
            server.busy += 1
            server.most_busy = max(server.most_busy, server.busy)
        time.sleep(server.delay)
        with server.lock:
            server.busy -= 1
        trouble = server.trouble(number, request) or {}
        given = self.headers["x-api-key" if route == "messages" else "Authorization"] or ""
        try:
            if name != "local" and given.removeprefix("Bearer ") != KEY:
                trouble = error(401, f"Incorrect API key provided: {given}")
            elif route == "chat/completions":
                check(name, request)
        except Refusal as refusal:
            server.refusals.append(str(refusal))
            trouble = error(400, str(refusal))
        if "status" in trouble:
            body = [trouble["body"]] if name == "gemini" else trouble["body"]
            return self.reply(trouble["status"], json.dumps(body), after=trouble.get("after"))

        message = {"role": "assistant", "content": None} | server.model(request)
        tokens = (INPUT_TOKENS, server.output_tokens)
        shape = {"responses": response_events, "messages": message_events}.get(route, chat_events)
        whole, events = shape(name, request, message, tokens)
        if not trouble:
            server.answered.append(request)
        if not request.get("stream"):
            return self.reply(200, json.dumps(whole))
        lines = [
            (f"event: {kind}\r\n" if kind else "") + f"data: {data}\r\n\r\n"
            for kind, data in events
        ]
        text = ": keep-alive\r\n\r\n" + "".join(lines[:2] if trouble else lines)
        text += f"data: {json.dumps(trouble['event'])}\n\n" if "event" in trouble else ""
        self.reply(200, text, "text/event-stream", missing=99 if trouble == DROPPED else 0)

    def reply(self, status, text, kind="application/json", after=None, missing=0):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(text.encode()) + missing))
        if after is not None:
            self.send_header("Retry-After", str(after))
        self.end_headers()
        self.wfile.write(text.encode())
