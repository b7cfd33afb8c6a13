"""What `from_logits` and `calibrate` do, for one text. On so few numbers, plain floats beat arrays."""

from math import exp

import numpy as np

from modsift.models.calibration import Scaling, logarithm

_NEVER_CLIPPED = 20


def _softmax(logits: list[float]) -> list[float]:
    top = max(logits)
    total = sum(powers := [exp(each - top) for each in logits])
    return [each / total for each in powers]


def _scaled(logits: list[float], scaling: Scaling | None) -> list[float]:
    if scaling is None:
        return _softmax(logits)
    # Logits are log-probabilities but for a constant, unless `logarithm` would clip one.
    if max(logits) - min(logits) > _NEVER_CLIPPED:
        logits = logarithm(np.array(_softmax(logits))).tolist()
    return _softmax(
        [scaling.slope * each + shift for each, shift in zip(logits, scaling.shifts, strict=True)]
    )


def calibrated_row(logits: list[float], scalings: list[Scaling], exclusive: bool) -> list[float]:
    if exclusive:
        return _scaled(logits, scalings[0] if scalings else None)
    return [_scaled([0.0, each], scalings[k] if scalings else None)[1] for k, each in enumerate(logits)]
