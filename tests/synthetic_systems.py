"""Random targets and predictions over six labels, for the tests of the analyses."""

import numpy as np

import semantic_f1_score as sf

LABEL_COUNT = 6
LABEL_DENSITY = 0.35
RING_SIMILARITY = sf.similarity.ring(range(LABEL_COUNT), scale="shift")


def simulate_systems(rng, sample_count, *accuracies):
    """Return a one-hot `y_true`, followed by one `y_pred` per accuracy.

    Each predicted cell is copied from `y_true` with probability `accuracy`, and is otherwise
    drawn independently.
    """
    shape = (sample_count, LABEL_COUNT)
    y_true = rng.random(shape) < LABEL_DENSITY
    predictions = []
    for accuracy in accuracies:
        is_copied = rng.random(shape) < accuracy
        noise = rng.random(shape) < LABEL_DENSITY
        predictions.append(np.where(is_copied, y_true, noise))
    return y_true, *predictions
