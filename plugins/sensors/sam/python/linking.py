"""From masks to tracks. SAM's identities are believed only as far as they move like bodies."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from typing import TypeAlias

import numpy as np
from masks import Mask
from numpy.typing import NDArray
from sealab import Clip, Prompt, Track

# A velocity is trusted for this many frames, and a longer gap ends a stretch.
COAST = 3
# A body of unknown speed goes at most this share of the picture's longer side in a frame.
FASTEST = 0.15
# A mask of the body is within this factor of the area that it began with.
RESIZING = 4

Stretch: TypeAlias = list[Mask]
"""Masks of one identity, with no jump or long gap among them."""


@dataclass
class Body:
    prompt: Prompt
    identity: str | None
    """What SAM was asked to call it. A noun names none."""
    masks: Stretch = field(default_factory=list)
    swaps: list[int] = field(default_factory=list)


def link(
    clip: Clip, masks: list[Mask], prompts: Mapping[str, Prompt], named: bool
) -> dict[str, Track]:
    """`named` tells that the keys of `prompts` are the identities which SAM was given."""
    side = max(clip.width, clip.height)
    bodies = [Body(prompt, key if named else None) for key, prompt in prompts.items()]
    stretches = sorted(_stretches(masks, side), key=lambda stretch: stretch[0].frame)
    _start(bodies, stretches)
    for _, group in groupby(stretches, key=lambda stretch: stretch[0].frame):
        _resume(bodies, list(group), side)
    return {body.prompt.body: _track(body, bodies, len(clip.times)) for body in bodies}


def _stretches(masks: list[Mask], side: int) -> list[Stretch]:
    found: dict[str, list[Stretch]] = defaultdict(list)
    for mask in sorted(masks, key=lambda mask: mask.frame):
        own = found[mask.identity]
        if not (own and _follows(own[-1], mask, side)):
            own.append([])
        own[-1].append(mask)
    return [stretch for own in found.values() for stretch in own]


def _velocity(masks: Stretch) -> NDArray[np.float64] | None:
    """The faster of the last two steps, as a frame may repeat the one before."""
    steps = [(b.centre - a.centre) / (b.frame - a.frame) for a, b in pairwise(masks[-3:])]
    return max(steps, key=_length, default=None)


def _follows(masks: Stretch, mask: Mask, side: int) -> bool:
    last, velocity = masks[-1], _velocity(masks)
    elapsed = mask.frame - last.frame
    # Only the distance counts, as a bounce may send a body any way.
    speed = FASTEST * side if velocity is None else 2 * _length(velocity)
    reach = 2 * last.radius + speed * elapsed
    return elapsed <= COAST and _length(mask.centre - last.centre) <= reach


def _miss(body: Body, mask: Mask) -> float:
    """How far a mask is from where the body was heading."""
    if not body.masks:
        return _length(mask.centre - body.prompt.point)
    last, velocity = body.masks[-1], _velocity(body.masks)
    ahead = 0 if velocity is None else velocity * min(mask.frame - last.frame, COAST)
    return _length(mask.centre - last.centre - ahead)


def _start(bodies: list[Body], stretches: list[Stretch]) -> None:
    """Gives each body the stretch that lies under its prompt, and takes that off the list."""
    for body in bodies:
        under = [
            (_miss(body, mask), index)
            for index, stretch in enumerate(stretches)
            for mask in stretch
            if mask.frame == body.prompt.frame
            and (mask.identity == body.identity or _miss(body, mask) <= 2 * mask.radius)
            and body.identity in (None, mask.identity)
        ]
        if under:
            stretch = stretches.pop(min(under)[1])
            body.masks = [mask for mask in stretch if mask.frame >= body.prompt.frame]


def _resume(bodies: list[Body], stretches: list[Stretch], side: int) -> None:
    """Hands stretches that begin together to the bodies that are lost by then, nearest first."""
    pairs = [(body, stretch) for body in bodies for stretch in stretches]
    taken: list[Stretch] = []
    for body, stretch in sorted(pairs, key=lambda pair: _miss(pair[0], pair[1][0])):
        first = stretch[0]
        free_from = body.masks[-1].frame + 1 if body.masks else body.prompt.frame
        if first.frame < free_from:
            continue
        identity = body.masks[-1].identity if body.masks else body.identity
        if not any(stretch is other for other in taken) and _may_be(body, stretch, side):
            body.swaps += [first.frame] if identity not in (None, first.identity) else []
            body.masks += stretch
            taken.append(stretch)
        elif first.identity == identity:
            body.swaps += [mask.frame for mask in stretch]


def _may_be(body: Body, stretch: Stretch, side: int) -> bool:
    """A decoy is what lies still, somewhere that the body was not last seen."""
    first = stretch[0]
    moves = max(_length(mask.centre - first.centre) for mask in stretch) > first.radius
    if not body.masks:
        return moves
    growth = np.median([mask.area for mask in stretch]) / body.masks[0].area
    if growth > RESIZING and not body.masks[0].border:
        return False
    is_in_place = _length(first.centre - body.masks[-1].centre) < first.radius
    is_its_own = body.identity in (None, first.identity) or _follows(body.masks, first, side)
    return is_in_place or (moves and is_its_own)


def _track(body: Body, bodies: list[Body], frames: int) -> Track:
    x, y, confidence = np.full((3, frames), np.nan)
    border, swap = np.zeros((2, frames), bool)
    others: dict[int, list[Mask]] = defaultdict(list)
    for mask in (mask for other in bodies if other is not body for mask in other.masks):
        others[mask.frame].append(mask)
    swap[body.swaps] = True
    for mask in body.masks:
        (x[mask.frame], y[mask.frame]), confidence[mask.frame] = mask.centre, mask.confidence
        border[mask.frame] = mask.border
        # Bodies that overlap may come apart with each other's identities, and no jump shows it.
        swap[mask.frame] |= any(
            _length(other.centre - mask.centre) < 0.8 * (other.radius + mask.radius)
            for other in others[mask.frame]
        )
    widths = [mask.width for mask in body.masks if not mask.border]
    known = None if np.isnan(confidence).all() else confidence
    return Track(x, y, known, border, float(np.median(widths)) if widths else None, swap=swap)


def _length(vector: NDArray[np.float64]) -> float:
    return float(np.hypot(*vector))
