"""The `detr` instrument: DETR, run by transformers on this machine."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from sealab import Clip, Detection, Footage, Found, Instrument, Invalid, Task

LABELS = {"ball": "sports ball"}


@dataclass
class Detr(Instrument):
    threshold: float = 0.7
    """The least score of a detection."""

    def examine(self, clip: Clip, task: Task, footage: Footage) -> Found:
        if task.noun is None or task.colour or task.shape:
            raise Invalid("it goes by a noun alone, and cannot tell a colour or a shape")
        model, processor = self.network
        label, frames = model.config.label2id[LABELS.get(task.noun, task.noun)], []
        for frame in footage:
            outputs = model(**processor(images=frame, return_tensors="pt").to(model.device))
            (found,) = processor.post_process_object_detection(
                outputs, self.threshold, [frame.shape[:2]]
            )
            boxes = found["boxes"][found["labels"] == label].tolist()
            frames.append([Detection.of_box(*box) for box in boxes])
        return Found(frames=frames)

    @cached_property
    def network(self) -> tuple[Any, Any]:
        """Loaded at the first clip, as that takes some seconds."""
        import torch  # type: ignore[import-not-found]
        import transformers  # type: ignore[import-not-found]

        torch.set_grad_enabled(False)
        folder = Path(os.environ["SEALAB_MODELS"]) / "detr"
        model = transformers.DetrForObjectDetection.from_pretrained(folder)
        device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
        return model.to(device), transformers.AutoImageProcessor.from_pretrained(folder)
