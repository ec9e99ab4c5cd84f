"""The one place where the host's calls become methods."""

from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from ._channel import Channel, HungUp
from ._codec import decode
from ._loader import Plugin, load
from ._options import construct
from .errors import Error, Failed, Invalid
from .instrument import Found, Instrument, Task
from .model import Batch
from .problem import Findings, Notebook, Problem
from .scientist import Lab, Query, Scientist
from .sensor import Clip, Footage, Readings, Sensor, SensorCard, Track, Truth, View
from .universe import Blueprint, Composition, Universe

_MOST_FRAMES = 5
_LONGEST_MESSAGE = 2000


def serve(file: Path, channel: Channel) -> None:
    """Answers calls until the host hangs up. Whatever the plugin raises becomes a reply."""
    plugin: Plugin | None = None
    with suppress(HungUp):
        while True:
            try:
                call = channel.receive()["call"]
                method, params = call["method"], call.get("params")
                if method == "open":
                    plugin = construct(load(file), params["options"])
                    _check_kind(plugin, params["kind"])
                    channel.send(ok="done")
                else:
                    channel.send(ok=_answer(plugin, method, params, channel))
            except Error as error:
                channel.send_error(error)
            except (Exception, SystemExit) as error:  # noqa: BLE001
                channel.send_error(_crash(error, file.parent))


def _answer(plugin: Plugin | None, method: str, params: Any, channel: Channel) -> object:
    match plugin, method:
        case Universe() as universe, "describe":
            return {"blueprint": _keys_of(universe.describe())}
        case Universe() as universe, "compose":
            composition = universe.compose(int(params["seed"], 16), params.get("form"))
            return {"composition": _expect(Composition, composition, "`compose`")}
        case Universe() as universe, "run":
            return {"runs": universe.simulate(params["form"], decode(Batch, params["batch"]))}
        case Sensor() as sensor, "describe":
            return {"sensor_card": _expect(SensorCard, sensor.describe(), "`describe`")}
        case Sensor() as sensor, "sense":
            return {"sensed": _sense(sensor, params, channel)}
        case Scientist() as scientist, "investigate":
            scientist.investigate(Lab(channel))
            return "done"
        case Scientist() as scientist, "answer":
            return {"response": scientist.answer(decode(Query, params), Lab(channel))}
        case Instrument() as instrument, "examine":
            clip, task = decode(Clip, params["clip"]), decode(Task, params["task"])
            film = Footage(channel, len(clip.times), clip.height, clip.width)
            return {"found": _expect(Found, instrument.examine(clip, task, film), "`examine`")}
        case Problem() as problem, "solve":
            findings = problem.solve(params["arguments"], Notebook(channel))
            return {"findings": _expect(Findings, findings, "`solve`")}
    raise Invalid(f"the call `{method}` is not served here")


def _check_kind(plugin: object, declared: str) -> None:
    kinds = (Universe, Sensor, Scientist, Problem)
    found = next(kind for kind in kinds if isinstance(plugin, kind)).__name__.lower()
    if found != declared:
        raise Invalid(f"its manifest says that it is a {declared}, but its code is a {found}")


def _keys_of(blueprint: Blueprint) -> Mapping[str, Any]:
    if not isinstance(blueprint, str):
        return blueprint
    import tomllib  # Only universes need it, and every import delays every episode.

    try:
        return tomllib.loads(blueprint)
    except tomllib.TOMLDecodeError as cause:
        raise Invalid(f"the blueprint is not TOML: {cause}") from None


def _sense(sensor: Sensor, view: Any, channel: Channel) -> object:
    if "truth" in view:
        no_film = Footage(channel, frames=0, height=0, width=0)
        readings = sensor.sense(View(decode(Truth, view["truth"])), no_film)
        return {"readings": _expect(Readings, readings, "`sense`, shown the truth,")}
    clip = decode(Clip, view["frames"])
    tracks = sensor.sense(View(clip), Footage(channel, len(clip.times), clip.height, clip.width))
    if isinstance(tracks, Mapping) and all(isinstance(each, Track) for each in tracks.values()):
        return {"tracks": tracks}
    raise Failed("`sense`, shown frames, must return a dict with a `Track` for each body")


def _expect(kind: type, value: object, method: str) -> object:
    if isinstance(value, kind):
        return value
    raise Failed(f"{method} must return `{kind.__name__}`, not `{type(value).__name__}`")


def _crash(error: BaseException, folder: Path) -> Failed:
    """The exception, followed by the last few frames that are in the author's own files."""
    import traceback  # Only failures need it.

    *details, headline = traceback.format_exception_only(error)
    if not isinstance(error, SyntaxError):
        headline, *details = *details, headline
    paths = ((Path(frame.filename), frame) for frame in traceback.extract_tb(error.__traceback__))
    frames = [
        f"  {path.relative_to(folder)}:{frame.lineno} in {frame.name}: {frame.line}\n"
        for path, frame in paths
        if path.is_relative_to(folder) and path.parent != Path(__file__).parent
    ]
    summary = "".join([headline, *details]).rstrip()[:_LONGEST_MESSAGE]
    is_missing = isinstance(error, ModuleNotFoundError)
    hint = "add its package to `requirements` in plugin.toml" if is_missing else None
    return Failed("".join([summary, "\n", *frames[-_MOST_FRAMES:]]).rstrip(), hint)
