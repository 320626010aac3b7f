"""Default parameters of the vector kernels, estimated from data."""

from __future__ import annotations

import numpy as np

from semantic_f1_core.arrays import Array
from semantic_f1_core.similarity.vectors import DECAY_CUTOFF_DISTANCES, CosineKernel, Decay

# With this quantile as the baseline, about 95% of unrelated pairs have a similarity of 0.
_UNRELATED_QUANTILE = 0.95
# Rescaling divides by `1 - baseline`, so the baseline must stay below 1.
_MAX_BASELINE = 0.99


def estimate_bandwidth(distances: Array, decay: Decay) -> float:
    """Estimate the bandwidth at which the median distance has a similarity of at most 0.05.

    Parameters
    ----------
    distances : ndarray
        Distances between labels, of any shape. Only positive, finite values are used.
    decay : {"linear", "gaussian", "exponential", "inverse"}
        Decay function of the kernel.

    Returns
    -------
    float
        The bandwidth, or 1.0 if no distance is positive and finite.
    """
    valid_distances = distances[(distances > 0) & np.isfinite(distances)]
    if not len(valid_distances):
        return 1.0
    return float(np.median(valid_distances)) / DECAY_CUTOFF_DISTANCES[decay]


def estimate_cosine_baseline(unrelated_vectors: Array, minimum: float) -> float:
    """Estimate the baseline as the 95th percentile of the cosines of unrelated vectors.

    Parameters
    ----------
    unrelated_vectors : ndarray of shape (n_vectors, n_dimensions)
        Vectors of mutually unrelated labels. Negative cosines count as 0.
    minimum : float
        Lower bound of the result.

    Returns
    -------
    float
        The percentile, rounded to two decimals and clipped to [`minimum`, 0.99].
    """
    vectors = unrelated_vectors.astype(np.float64)[None]
    (cosines,) = CosineKernel()(vectors, vectors)
    pair_cosines = cosines[np.triu_indices(len(cosines), 1)]
    baseline = round(float(np.quantile(pair_cosines, _UNRELATED_QUANTILE)), 2)
    return min(max(baseline, minimum), _MAX_BASELINE)
