"""A stand-in for Meta's SAM. It refuses what the contract refuses, and segments whatever is red."""

import json
import re
import subprocess
import tempfile
import threading
from email import message_from_bytes
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
from meta_sam_parser._mask_codec import _encode_raster
from provider import KEY
from scipy import ndimage

SIZE = r";w=(?P<w>\d+);h=(?P<h>\d+)\|>"
BOX = r"<\|box;x1=(\d+);y1=(\d+);x2=(\d+);y2=(\d+)" + SIZE
POINT = r"<\|point;x=(\d+);y=(\d+)" + SIZE


class Sam(ThreadingHTTPServer):
    """`events` may give a stream in place of the true one, and `status` a failure of a route."""

    daemon_threads = True

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.files, self.uploads, self.prompts, self.refusals = {}, 0, [], []
        self.events = lambda number, events: events
        self.status = lambda route: 200
        self.piece, self.lock = 1 << 20, threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def url(self, _):
        return f"http://127.0.0.1:{self.server_port}/v1"

    def handle_error(self, request, address):
        pass


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def log_message(self, *_):
        pass

    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        self.serve(self.upload if self.path == "/v1/files" else self.respond, body)

    def do_DELETE(self):
        self.serve(self.delete, self.path.removeprefix("/v1/files/"))

    def serve(self, route, argument):
        status = self.server.status(route.__name__)
        if self.headers["Authorization"] != f"Bearer {KEY}":
            status = 401
        if status != 200:
            return self.reply(status, {"error": {"message": "on request"}})
        try:
            route(argument)
        except (AssertionError, KeyError) as refusal:
            self.server.refusals.append(repr(refusal))
            self.reply(400, {"error": {"message": repr(refusal)}})

    def upload(self, body):
        head = f"Content-Type: {self.headers['Content-Type']}\r\n\r\n".encode()
        purpose, file = message_from_bytes(head + body).get_payload()
        names = [part.get_param("name", header="content-disposition") for part in (purpose, file)]
        assert names == ["purpose", "file"] and purpose.get_payload() == "user_data"
        assert file.get_filename() and file.get_content_type() == "video/mp4"
        video = file.get_payload(decode=True)
        assert 0 < video.find(b"moov") < video.find(b"mdat") and b"avc1" in video
        with self.server.lock:
            self.server.uploads += 1
            name = f"file-{self.server.uploads}"
        self.server.files[name] = video
        self.reply(200, {"id": name, "object": "file"})

    def delete(self, name):
        del self.server.files[name]
        self.reply(200, {"id": name, "deleted": True})

    def respond(self, body):
        request = json.loads(body)
        assert self.path == "/v1/responses" and self.headers["Accept"] == "text/event-stream"
        assert set(request) <= {"model", "stream", "store", "metadata", "input"}
        assert (request["model"], request["stream"]) == ("sam-3.1", True)
        assert all(isinstance(value, str) for value in request["metadata"].values())
        (message,) = request["input"]
        words, video = message["content"]
        kinds = (message["type"], message["role"], words["type"], video["type"])
        assert kinds == ("message", "user", "input_text", "input_video")
        frames = decode(self.server.files[video["file_id"]])
        lines = segment(
            frames, words["text"], request["metadata"].get("include_confidence") == "true"
        )
        with self.server.lock:
            number = len(self.server.prompts)
            self.server.prompts.append(words["text"])
        events = self.server.events(number, stream(lines, max(len(frames), 50)))
        text = "".join(
            f"event: {own['type']}\ndata: {json.dumps(own)}\n\n" for own in events
        ).encode()
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.send_header("Transfer-Encoding", "chunked")
        self.end_headers()
        pieces = [
            text[at : at + self.server.piece] for at in range(0, len(text), self.server.piece)
        ]
        self.wfile.write(
            b"".join(b"%x\r\n%b\r\n" % (len(piece), piece) for piece in [*pieces, b""])
        )

    def reply(self, status, body):
        text = json.dumps(body).encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.send_header("Retry-After", "0")
        self.end_headers()
        self.wfile.write(text)


def decode(video):
    with tempfile.NamedTemporaryFile() as file:
        file.write(video)
        file.flush()
        command = f"ffmpeg -v error -i {file.name} -c:v ppm -f image2pipe -"
        pictures = subprocess.run(command.split(), capture_output=True, check=True).stdout
    head = re.match(rb"P6\n(\d+) (\d+)\n255\n", pictures)
    width, height = int(head[1]), int(head[2])
    frames = np.frombuffer(pictures, np.uint8).reshape(-1, head.end() + 3 * width * height)
    return frames[:, head.end() :].reshape(-1, height, width, 3)


def pointers(prompt, frames):
    """The frame and the place of each object that a prompt points at."""
    found = {}
    for frame, block in re.findall(r"<(\d+)f>(.+?)(?=<\d+f>|$)", prompt):
        for record in block.split(","):
            parts = re.fullmatch(rf"(\d+){BOX}", record) or re.fullmatch(rf"(\d+){POINT}", record)
            assert parts and (int(parts["h"]), int(parts["w"])) == frames.shape[1:3], record
            corners = np.array(parts.groups()[1:-2], int).reshape(-1, 2)
            assert (corners < (int(parts["w"]), int(parts["h"]))).all() and int(frame) < len(frames)
            found[parts[1]] = (int(frame), corners.mean(axis=0))
    assert bool(found) == prompt.startswith("<") and (found or "<" not in prompt)
    return found


def segment(frames, prompt, with_confidence):
    """A noun finds every red thing, and each keeps the identity of the nearest one before it."""
    asked, lines = pointers(prompt, frames), []
    places = {name: place for name, (_, place) in asked.items()}
    for number, frame in enumerate(frames):
        labels, _ = ndimage.label(frame[..., 0] // 2 > frame[..., 1])
        boxes = enumerate(ndimage.find_objects(labels), 1)
        things = [(box, labels[box] == label) for label, box in boxes]
        things = [(box, mask) for box, mask in things if mask.sum() > 40]
        centres = [
            np.add(ndimage.center_of_mass(mask), [box[0].start, box[1].start])[::-1]
            for box, mask in things
        ]
        if not asked and not places:
            places = {str(7 * index): centre for index, centre in enumerate(centres)}
        records = []
        for name, place in places.items():
            if things and number >= asked.get(name, (0,))[0]:
                nearest = np.argmin([np.hypot(*(centre - place)) for centre in centres])
                places[name], ((rows, columns), mask) = centres[nearest], things[nearest]
                confidence = 0.5 + number / 1000 if with_confidence else None
                records.append(
                    record(name, columns.start, rows.start, mask, frame.shape[1::-1], confidence)
                )
        lines += [f"<{number}f>{','.join(records)}\n"] if records else []
    return lines[::-1]


def record(name, left, top, mask, size=(640, 480), confidence=None):
    (height, width), score = mask.shape, "" if confidence is None else f";c={confidence}"
    box = f"x1={left};y1={top};x2={left + width - 1};y2={top + height - 1};w={size[0]};h={size[1]}"
    payload = _encode_raster(mask.astype(int).ravel().tolist(), width, height)
    return f"{name}<|box;{box}{score}|><|mask;x=0;y=0;data={height},{width},{payload}|>"


def stream(pieces, billed=50):
    lane = {"item_id": "msg_1", "output_index": 0, "content_index": 0}
    part = {"type": "output_text", "text": "".join(pieces)}
    response = {"model": "sam-3.1", "usage": {"input_tokens": 0, "video_frames_processed": billed}}
    return [
        {"type": "response.created"},
        *({"type": "response.output_text.delta", "delta": piece, **lane} for piece in pieces),
        {"type": "response.content_part.done", "part": part, **lane},
        {"type": "response.completed", "response": response},
    ]
