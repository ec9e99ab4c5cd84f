import pytest

TYPED = """
    from __future__ import annotations
    from dataclasses import dataclass
    from enum import Enum
    from typing import Literal
    from sealab import Findings, Problem
    class Pace(Enum):
        SLOW = "slow"
    @dataclass(frozen=True)
    class Typed(Problem):
        count: int
        sigma: float | None = None
        loud: bool = True
        order: Literal[1, 2] = 1
        pace: Pace | None = None
        either: int | str = 0
        def solve(self, *_):
            return Findings(repr(list(vars(self).values())))
"""


def summary(host):
    return host.call("solve", {"arguments": []})["ok"]["findings"]["summary"]


def test_options_are_converted_by_their_annotations(start):
    host = start(TYPED)
    host.open(count="3", sigma="1", loud="false", order="2", pace="slow", either="a")
    assert summary(host) == "[3, 1.0, False, 2, <Pace.SLOW: 'slow'>, 'a']"


def test_options_without_annotations_follow_their_defaults(start):
    host = start("""
        class Plain(Problem):
            def __init__(self, word, gain=0.5, loud=False, other=None):
                self.given = word, gain, loud, other
            def solve(self, *_):
                return Findings(repr(self.given))
    """)
    host.open(word="7", gain="2", loud="true", other="1")
    assert summary(host) == "('7', 2.0, True, '1')"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sigm": "1"}, "unknown option `sigm`"),
        ({"count": "1.5"}, "bad option `count=1.5`"),
        ({"loud": "no"}, "bad option `loud=no`: expected one of `true`, `false`"),
        ({}, "the option `count` is required"),
    ],
)
def test_bad_options_are_refused_with_the_known_ones(start, options, message):
    error = start(TYPED).open(**options)["error"]
    assert error["kind"] == "invalid"
    assert error["message"].startswith(message)
    assert error["hint"] == "its options are `count`, `sigma`, `loud`, `order`, `pace`, `either`"
