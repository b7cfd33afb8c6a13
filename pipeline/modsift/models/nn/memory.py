"""Training again with a smaller batch when a GPU's memory runs out."""

import gc
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from modsift.core.errors import ModsiftError
from modsift.models.protocol import Fitted, TrainingData
from modsift.models.settings import RunSettings


class GpuMemoryError(ModsiftError):
    """A batch did not fit, and this process can try a smaller one."""


def fit_in_memory(
    fit: Callable[[Any, TrainingData], Fitted], settings: RunSettings, data: TrainingData
) -> Fitted:
    """Halve `batch_size` until training fits, and record that among the model's warnings."""
    asked = size = getattr(settings, "batch_size", 1)
    while True:
        try:
            fitted = fit(settings, data)
            break
        except GpuMemoryError:
            if size == 1:
                raise
        gc.collect()  # the failed trainer's cycles hold its tensors
        size //= 2
        print(f"  The GPU ran out of memory. Training again with batch_size {size}.", flush=True)
        settings = settings.model_copy(update={"batch_size": size})
        if data.checkpoint:  # a checkpoint counts steps of its own batch size
            data = replace(data, checkpoint=data.checkpoint.with_stem(f"{data.checkpoint.stem}-{size}"))
    if size == asked:
        return fitted
    return fitted.warning(
        f"The GPU ran out of memory at batch_size {asked}, so the model trained with {size}."
    )
