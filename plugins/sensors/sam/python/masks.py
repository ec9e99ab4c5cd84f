"""What is kept of a mask."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sealab import Clip

# A mask this near the edge of the picture, in pixels, is taken to be cut by it.
EDGE = 2


@dataclass(frozen=True)
class Mask:
    frame: int
    identity: str
    """SAM's own, which may pass from one thing to another."""
    centre: NDArray[np.float64]
    bounds: tuple[float, float, float, float]
    area: float
    width: float
    """That of a disc which is as narrow. Blur only lengthens a mask."""
    border: bool
    confidence: float

    @property
    def radius(self) -> float:
        return float(np.sqrt(self.area / np.pi))


def summarise(
    clip: Clip,
    frame: int,
    identity: str,
    raster: NDArray[np.bool_],
    box: tuple[float, float, float, float],
    confidence: float | None,
) -> list[Mask]:
    """One mask, or none if the raster is empty. It fills a box whose right and bottom are open."""
    cells = np.argwhere(raster)[:, ::-1]
    if not cells.size:
        return []
    corner = np.array(box[:2])
    cell = (np.array(box[2:]) - corner) / raster.shape[::-1]
    points = corner + (cells + 0.5) * cell - 0.5
    last = np.array([clip.width, clip.height]) - 1
    narrowest = np.linalg.eigvalsh(np.cov(points.T, bias=True))[0]
    return [
        Mask(
            frame=frame,
            identity=identity,
            centre=points.mean(axis=0),
            bounds=tuple(
                np.r_[points.min(axis=0) - cell / 2, points.max(axis=0) + cell / 2].tolist()
            ),
            area=float(len(cells) * cell.prod()),
            width=4 * float(np.sqrt(max(narrowest, 0))),
            border=bool(points.min() < EDGE or (points > last - EDGE).any()),
            confidence=np.nan if confidence is None else confidence,
        )
    ]
