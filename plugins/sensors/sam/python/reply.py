"""Reads SAM's text with Meta's own parser."""

import re

import numpy as np
from masks import Mask, summarise
from meta_sam_parser import CompletedOutcome, decode_mask_to_raster, video_segmentation_format
from sealab import Clip, Failed

SIDES = re.compile(r"data\s*=\s*(\d{1,20})\s*,\s*(\d{1,20})")


def read_masks(text: str, clip: Clip) -> list[Mask]:
    """A reply with any damage is an error, so that no fault passes for a lost frame."""
    # The parser makes room for whatever size a mask claims.
    if any(int(a) * int(b) > 4 * clip.width * clip.height for a, b in SIDES.findall(text)):
        raise Failed("SAM sent a mask that is larger than the frame")
    parser = video_segmentation_format().create_parser()
    parser.push(text, emit=False)
    result = parser.finish(CompletedOutcome()).result
    for problem in result.diagnostics:
        if problem.severity == "error":
            raise Failed(f"line {problem.line} of SAM's reply cannot be read: {problem.message}")

    masks: dict[tuple[int, str], list[Mask]] = {}
    of_box = None
    for record in result.records:
        if record.kind == "box":
            of_box = record.confidence
        elif record.kind == "mask" and record.frame is not None:
            frame, box, mask = record.frame.frame_index, record.bounds, record.mask
            if frame >= len(clip.times):
                raise Failed(f"SAM reported frame {frame} of a clip of {len(clip.times)}")
            raster = np.frombuffer(decode_mask_to_raster(mask), bool).reshape(mask.height, -1)
            sides = (box.left, box.top, box.right, box.bottom)
            confidence = of_box if record.confidence is None else record.confidence
            masks[frame, record.object_id] = summarise(
                clip, frame, record.object_id, raster, sides, confidence
            )
    return [mask for latest in masks.values() for mask in latest]
