"""The `sam` sensor: SAM 3.1, through the host's `segment` service."""

from collections import defaultdict
from dataclasses import dataclass, replace
from typing import ClassVar, Literal

from linking import link
from meta_sam_parser import FramePrompt, PromptBox, PromptObject, PromptPoint, build_object_prompt
from reply import read_masks
from sealab import (
    Clip,
    Detection,
    Footage,
    Found,
    Instrument,
    Invalid,
    Prompt,
    SensorCard,
    Task,
    Track,
    View,
)


@dataclass
class Sam(Instrument):
    prompt: Literal["box", "point", "noun", "shape"] = "box"
    words: str = ""
    """A noun phrase for every body, in place of any other prompt."""
    model: str = "sam-3.1"
    shows_confidence: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if self.words and self.prompt == "point":
            raise Invalid("give `words` or `prompt=point`, not both")

    def describe(self) -> SensorCard:
        confidence = ", with the model's confidence from 0 to 1" if self.shows_confidence else ""
        return SensorCard(
            "frames",
            f"The centre of a segmentation mask of each moving body in each video frame{confidence}. "
            "Frames without one are gaps, and those in which the edge of the picture cuts it are "
            "flagged.",
        )

    def sense(self, view: View, footage: Footage) -> dict[str, Track]:
        clip = view.clip()
        tracks: dict[str, Track] = {}
        groups: dict[str, dict[str, Prompt]] = defaultdict(dict)
        for number, prompt in enumerate((own for own in clip.prompts if own.moves), 1):
            groups[self.phrase(prompt)][str(number)] = prompt
        for phrase, prompts in groups.items():
            text = footage.segment(self.model, phrase or self.pointers(clip, prompts))
            tracks |= link(clip, read_masks(text, clip), prompts, named=not phrase)
        if self.shows_confidence:
            return tracks
        return {body: replace(track, confidence=None) for body, track in tracks.items()}

    def examine(self, clip: Clip, task: Task, footage: Footage) -> Found:
        phrase = " ".join(filter(None, [task.colour, task.shape, task.noun]))
        frames: list[list[Detection]] = [[] for _ in clip.times]
        for mask in read_masks(footage.segment(self.model, phrase), clip):
            x, y = mask.centre.tolist()
            frames[mask.frame].append(Detection((x, y), mask.bounds, mask.area))
        return Found(frames=frames)

    def phrase(self, prompt: Prompt) -> str:
        """Empty if the body is to be pointed at."""
        if self.words or self.prompt in ("box", "point"):
            return self.words
        if phrase := prompt.noun if self.prompt == "noun" else prompt.shape:
            return phrase
        raise Invalid(
            "a video comes with no words for its object", "give some, as in `sam:words=red ball`"
        )

    def pointers(self, clip: Clip, prompts: dict[str, Prompt]) -> str:
        def inside(x: float, y: float) -> tuple[int, int]:
            return min(max(round(x), 0), clip.width - 1), min(max(round(y), 0), clip.height - 1)

        def pointer(prompt: Prompt) -> FramePrompt:
            if prompt.bounds is None or self.prompt == "point":
                return FramePrompt(frame=prompt.frame, points=[PromptPoint(*inside(*prompt.point))])
            (left, top), (right, bottom) = inside(*prompt.bounds[:2]), inside(*prompt.bounds[2:])
            return FramePrompt(frame=prompt.frame, box=PromptBox(left, top, right + 1, bottom + 1))

        objects = [
            PromptObject(id=int(key), prompts=[pointer(own)]) for key, own in prompts.items()
        ]
        padded = (clip.width + clip.width % 2, clip.height + clip.height % 2)
        return build_object_prompt(size=padded, objects=objects)
