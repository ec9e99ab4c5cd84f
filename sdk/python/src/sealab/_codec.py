"""Converts between JSON values and dataclasses that hold numpy arrays."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import Field, fields, is_dataclass
from types import NoneType
from typing import Any, TypeVar, cast, get_args, get_origin

import numpy as np

from .model import Column, Flags, Trial

T = TypeVar("T")


def encode(value: object) -> Any:
    """NaN and the infinities become null, and fields that are `None` are left out."""
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else None
        case np.ndarray() | np.generic():
            plain = value.dtype.kind in "biuf" and np.isfinite(value).all()
            return value.tolist() if plain else encode(value.tolist())
        case Mapping():
            return {key: encode(item) for key, item in value.items()}
        case Sequence():
            return [encode(item) for item in value]
        case Trial(controls, times, settings):
            # The host tells the two kinds of trial apart by their keys.
            timed = {"controls": controls, "times": times}
            return encode({"settings": settings} if settings else timed)
        case _ if is_dataclass(value):
            items = ((_key(field), getattr(value, field.name)) for field in fields(value))
            return {key: encode(item) for key, item in items if item is not None}
    raise TypeError(f"a value of type `{type(value).__name__}` cannot be sent to the host")


def decode(shape: type[T], value: Any) -> T:
    """Reads what the host sent. Keys that `shape` lacks are ignored, so the host may add some."""
    return cast(T, _decode(shape, value))


def _decode(shape: Any, value: Any) -> Any:
    origin, parts = get_origin(shape), get_args(shape)
    if shape is float:
        return math.nan if value is None else float(value)
    if shape in (Column, Flags):
        return np.array(value, np.float64 if shape == Column else np.bool_)
    if origin is dict:
        return {key: _decode(parts[1], item) for key, item in value.items()}
    if origin in (list, tuple):
        return origin(_decode(parts[0], item) for item in value)
    if NoneType in parts:
        return None if value is None else _decode(parts[0], value)
    if isinstance(shape, type) and is_dataclass(shape):
        given = (field for field in fields(shape) if _key(field) in value)
        return shape(**{field.name: _decode(field.type, value[_key(field)]) for field in given})
    return value


def _key(field: Field[Any]) -> str:
    return str(field.metadata.get("key", field.name))
