"""The `scale` parameter, which maps a value in [-1, 1] to a similarity in [0, 1]."""

from typing import Literal, TypeAlias

from semantic_f1_score._checks import check_choice

Scale: TypeAlias = Literal["clip", "shift"]


def get_scale_baseline(scale: Scale) -> float:
    """Return the value `b` that `scale` maps to 0. Both scales are `max((x - b) / (1 - b), 0)`."""
    check_choice(scale, "scale", ("clip", "shift"))
    return -1.0 if scale == "shift" else 0.0
