"""`sensitivity`: the ranking of systems under perturbations of the similarity matrix."""

import semantic_f1_score as sf
from assertions import assert_allclose
from synthetic_systems import RING_SIMILARITY

Y_TRUE = [0] * 10
# Label 1 has similarity 0.75 to label 0, and label 3 has similarity 0.
SYSTEMS = {"near": [1] * 10, "exact": [0] * 5 + [3] * 5}
NOISE_OPTIONS = {"noise": [0, 0.3], "n_draws": 50}


def test_sensitivity_detects_rank_reversal():
    result = sf.sensitivity(Y_TRUE, SYSTEMS, RING_SIMILARITY, mix=[0, 0.5, 1], **NOISE_OPTIONS)

    assert_allclose(result.mix_scores, [[0.75, 0.5], [0.375, 0.5], [0, 0.5]])
    assert result.mix_ranks.tolist() == [[1, 2], [2, 1], [2, 1]]
    assert result.agreement[0] == 1
    assert 0.5 < result.agreement[1] < 1
    assert result.to_polars()["best"].to_list() == ["near", "exact", "exact", "near", "near"]


def test_noise_scores_are_deterministic_and_independent_of_mix():
    custom_mix = sf.sensitivity(Y_TRUE, SYSTEMS, RING_SIMILARITY, mix=[0, 0.5, 1], **NOISE_OPTIONS)
    default_mix = sf.sensitivity(Y_TRUE, SYSTEMS, RING_SIMILARITY, **NOISE_OPTIONS)

    assert_allclose(custom_mix.noise_scores, default_mix.noise_scores)


def test_sensitivity_adds_no_noise_to_unknown_labels():
    similarity = sf.Similarity(RING_SIMILARITY, unknown="unrelated")

    result = sf.sensitivity([["x"], [0]], {"a": [["y"], ["z"]]}, similarity, noise=[0.5])

    assert not result.noise_scores.any()
