"""The conclusions of `docs/examples/studies.py` hold with fewer samples and another seed."""

import numpy as np
import pytest

import studies


@pytest.fixture
def rng():
    return np.random.default_rng(1)


def test_semantic_f1_decreases_with_error_probability_and_distance(rng):
    scores = studies.run_error_size_study(rng, sample_count=150)

    # Index 0 is the samples average.
    taus = {name: studies.compute_mean_kendall_tau(values)[0] for name, values in scores.items()}
    assert taus["semantic"] < -0.95
    assert taus["half noise"] < -0.8
    assert taus["hard"] > -0.6
    assert taus["permuted rows"] > -0.6
    # Axis 1 is the error probability and axis 2 is the distance.
    mean_over_distances = scores["semantic"].mean(axis=2)
    assert (np.diff(mean_over_distances, axis=1) < 0).all()


def test_semantic_f1_increases_with_correct_mode_probability(rng):
    scores = studies.run_bimodal_study(rng, sample_count=200)

    assert (np.diff(scores["semantic"]) > 0).all()
    assert np.ptp(scores["semantic"]) > 2 * np.ptp(scores["hard"])


def test_wrong_ring_lowers_f1_only_if_similarity_separates_rings(rng):
    scores = studies.run_two_ring_study(rng, sample_count=100)

    # The first and last columns are the wrong-ring probabilities 0 and 1.
    decreases = {name: (values[:, 0] - values[:, -1]).mean() for name, values in scores.items()}
    assert decreases["sound"] > 0.7
    assert decreases["misleading"] < 0.06


def test_semantic_f1_penalizes_both_missing_and_extra_label_clusters(rng):
    scores = studies.run_precision_recall_study(rng, sample_count=200)

    # `y_pred` omits a cluster in case 0 and adds one in case 1.
    assert scores["precision"][0] > 0.95
    assert scores["recall"][1] > 0.95
    assert max(scores["semantic F1"][:2]) < 0.75
    # `y_pred` has 1 label in case 2 and 9 labels in case 5, all in one cluster.
    hungarian_increase = scores["Hungarian"][5] - scores["Hungarian"][2]
    f1_increase = scores["semantic F1"][5] - scores["semantic F1"][2]
    assert hungarian_increase > 2 * f1_increase
