TRACKER = """
    class Brightest(Sensor):
        def describe(self):
            return SensorCard("frames", "The brightest pixel.")
        def sense(self, view, footage):
            (prompt,) = view.clip().prompts
            assert prompt.point == (1, 0) and footage[-1].shape == (2, 5, 3)
            assert footage.planes(0, 1)[0]["depth"].tolist() == [[[10]] * 5] * 2
            y, x = np.transpose([np.argwhere(image[..., 1] == 255)[0] for image in footage])
            return {prompt.body: Track(x, y, border=x == 0)}
"""
PROMPT = {"body": "ball", "moves": True, "frame": 0, "point": [1, 0], "bounds": [0, 0, 2, 1]}
CLIP = {"frames": {"width": 5, "height": 2, "times": list(range(10)), "prompts": [PROMPT]}}
PLANES = [
    {"name": "colour", "channels": 3, "data": 30},
    {"name": "depth", "channels": 1, "data": 10},
]


def truth(seed):
    values = {"x": [1.0, None]}
    return {"truth": {"times": [0, 1], "values": values, "noise": {"x": 0.1}, "seed": seed * 64}}


def frame(index):
    """Green is full at pixel `index`. All other bytes are newlines, which must end nothing."""
    data = bytearray(b"\n" * 40)
    data[3 * index + 1] = 255
    return data


def test_frames_arrive_in_bulk_a_few_at_a_time(start):
    host = start(TRACKER)
    card = {"input": "frames", "reports": "The brightest pixel."}
    assert host.begin("describe") == {"ok": {"sensor_card": card}}
    message, fetched = host.call("sense", CLIP), []
    while "call" in message:
        frames = range(message["call"]["params"]["start"], message["call"]["params"]["end"])
        fetched.append((frames.start, frames.stop))
        bulk = b"".join(map(frame, frames))
        message = host.send(bulk, ok={"frames": [{"planes": PLANES}] * len(frames)})
    assert fetched == [(9, 10), (0, 1), (0, 4), (4, 8), (8, 10)]
    track = {"x": [0, 1, 2, 3, 4] * 2, "y": [0] * 5 + [1] * 5}
    track["border"] = [True, False, False, False, False] * 2
    assert message == {"ok": {"sensed": {"tracks": {"ball": track}}}}


def test_a_sensor_refuses_the_view_that_it_did_not_ask_for(start):
    error = start(TRACKER).begin("sense", truth("a"))["error"]
    assert error["message"] == "it asked for a clip, but its card asks for the truth"


def test_noise_follows_the_seed_and_gaps_stay_gaps(start):
    host = start("""
        class Noisy(Sensor):
            describe = print
            def sense(self, view, footage):
                truth = view.truth()
                noise = truth.random().normal(0, truth.noise["x"])
                return Readings({"x": truth.values["x"] + noise})
    """)
    host.open()
    replies = [host.call("sense", truth(seed)) for seed in "aab"]
    first, again, other = (each["ok"]["sensed"]["readings"]["values"]["x"] for each in replies)
    assert first == again != other
    assert abs(first[0] - 1) < 0.5 and first[1] is None
