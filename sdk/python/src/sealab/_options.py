"""Turns the options that follow a plugin's name into arguments of its constructor."""

from collections.abc import Iterable, Mapping
from enum import Enum
from inspect import Parameter, signature
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin

from .errors import Invalid

T = TypeVar("T")


def construct(plugin: type[T], options: Mapping[str, str]) -> T:
    known = {
        name: parameter
        for name, parameter in signature(plugin, eval_str=True).parameters.items()
        if parameter.kind in (Parameter.POSITIONAL_OR_KEYWORD, Parameter.KEYWORD_ONLY)
    }
    hint = f"its options are {_listed(known)}" if known else "it takes no options"
    arguments = {}
    for name, text in options.items():
        if name not in known:
            raise Invalid(f"unknown option `{name}`", hint)
        try:
            arguments[name] = _parse(_type_of(known[name]), text)
        except (TypeError, ValueError) as cause:
            raise Invalid(f"bad option `{name}={text}`: {cause}", hint) from None
    for name, parameter in known.items():
        if parameter.default is Parameter.empty and name not in options:
            raise Invalid(f"the option `{name}` is required", hint)
    return plugin(**arguments)


def _type_of(parameter: Parameter) -> Any:
    if parameter.annotation not in (Parameter.empty, Any):
        return parameter.annotation
    has_default = parameter.default is not Parameter.empty and parameter.default is not None
    return type(parameter.default) if has_default else str


def _parse(kind: Any, text: str) -> object:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (Union, UnionType):
        *earlier, last = (part for part in parts if part is not NoneType)
        for part in earlier:
            try:
                return _parse(part, text)
            except ValueError:
                continue
        return _parse(last, text)
    if origin is Literal:
        return _choose({str(part): part for part in parts}, text)
    if kind is bool:
        return _choose({"true": True, "false": False}, text)
    # `list("abc")` would succeed, and be of no use.
    if origin is not None or kind in (list, tuple, set, dict):
        raise TypeError("an option cannot be a collection")
    if issubclass(kind, Enum):
        return _choose({str(member.value): member for member in kind}, text)
    return kind(text)


def _choose(choices: Mapping[str, object], text: str) -> object:
    if text not in choices:
        raise ValueError(f"expected one of {_listed(choices)}")
    return choices[text]


def _listed(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)
