"""The `sam_local` sensor: a SAM video checkpoint, run by transformers on this machine."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from linking import link
from masks import Mask, summarise
from sealab import Clip, Footage, Invalid, Prompt, Sensor, SensorCard, Track, View

# The classes of the model and its processor, by the `model_type` of a checkpoint.
FAMILIES = {
    "sam2_video": ("Sam2VideoModel", "Sam2VideoProcessor"),
    "edgetam_video": ("EdgeTamVideoModel", "Sam2VideoProcessor"),
    "sam3_video": ("Sam3TrackerVideoModel", "Sam3TrackerVideoProcessor"),
    "sam3_tracker_video": ("Sam3TrackerVideoModel", "Sam3TrackerVideoProcessor"),
}


@dataclass
class LocalSam(Sensor):
    prompt: Literal["box", "point"] = "box"
    model: str = ""
    """The host has already put this checkpoint in the model's folder."""
    threads: int = os.cpu_count() or 1

    def __post_init__(self) -> None:
        self.folder = Path(os.environ["SEALAB_MODELS"]) / "sam"
        config = self.folder / "config.json"
        self.family = json.loads(config.read_text()).get("model_type") if config.exists() else ""
        if self.family not in FAMILIES:
            raise Invalid(
                f"`{self.model}` is no SAM video checkpoint",
                f"the `model_type` in its config.json must be one of {', '.join(FAMILIES)}",
            )
        if self.threads < 1:
            raise Invalid("`threads` must be 1 or more")

    def describe(self) -> SensorCard:
        return SensorCard(
            "frames",
            "The centre of a segmentation mask of each moving body in each video frame, with the "
            "model's confidence from 0 to 1 that the body is there. Frames without one are gaps, "
            "and those in which the edge of the picture cuts it are flagged.",
        )

    def sense(self, view: View, footage: Footage) -> dict[str, Track]:
        clip = view.clip()
        prompts = {str(n): own for n, own in enumerate(clip.prompts) if own.moves}
        return link(clip, list(self.masks(clip, footage, prompts)), prompts, named=True)

    @cached_property
    def network(self) -> tuple[Any, Any]:
        """Loaded at the first clip, as that takes some seconds."""
        # Threads that spin would slow every other episode on the machine.
        os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
        import torch  # type: ignore[import-not-found]
        import transformers  # type: ignore[import-not-found]

        torch.set_num_threads(self.threads)
        torch.set_grad_enabled(False)
        model, processor = (
            getattr(transformers, name).from_pretrained(self.folder)
            for name in FAMILIES[self.family]
        )
        return model.to(
            torch.accelerator.current_accelerator(check_available=True) or "cpu"
        ), processor

    def masks(self, clip: Clip, footage: Footage, prompts: dict[str, Prompt]) -> Iterator[Mask]:
        model, processor = self.network
        session = processor.init_video_session(inference_device=model.device, dtype=model.dtype)
        size, whole = (clip.height, clip.width), (0, 0, clip.width, clip.height)
        for frame in range(
            min((own.frame for own in prompts.values()), default=len(footage)), len(footage)
        ):
            new = [int(key) for key, own in prompts.items() if own.frame == frame]
            for number in new:
                pointer = self.pointer(prompts[str(number)])
                processor.add_inputs_to_inference_session(
                    session, frame, number, original_size=size, **pointer
                )
            # Each of those calls leaves only its own object on this list.
            session.obj_with_new_inputs = new
            pixels = processor(images=footage[frame], return_tensors="pt").pixel_values[0]
            output = model(inference_session=session, frame=pixels, frame_idx=frame)
            rasters = (
                processor.post_process_masks([output.pred_masks], [size])[0][:, 0].cpu().numpy()
            )
            scores = output.object_score_logits.float().sigmoid().flatten().tolist()
            for number, raster, score in zip(output.object_ids, rasters, scores, strict=True):
                yield from summarise(clip, frame, str(number), raster, whole, score)
            forget(session, frame, model.config.max_object_pointers_in_encoder)

    def pointer(self, prompt: Prompt) -> dict[str, Any]:
        if prompt.bounds is None or self.prompt == "point":
            return {"input_points": [[[list(prompt.point)]]], "input_labels": [[[1]]]}
        return {"input_boxes": [[list(prompt.bounds)]]}


def forget(session: Any, frame: int, memory: int) -> None:
    """A session keeps 17 MB of every frame, though the model looks back only `memory` frames."""
    session.processed_frames[frame] = None
    for outputs in session.output_dict_per_obj.values():
        outputs["non_cond_frame_outputs"].pop(frame - memory, None)
