"""Mathematically equal similarities are treated as ties despite floating-point rounding."""

import numpy as np

import semantic_f1_score as sf
from parametrization import parametrize_named
from semantic_f1_score import similarity as sim

ANGLES = np.radians(np.arange(24) * 15 + 7)
# The entries for ("a", "b") and ("a", "c") differ by one unit in the last place.
NEAR_TIE_SIMILARITY = sf.Similarity(
    [[1, 0.3, 0.1 + 0.2], [0.3, 1, 0], [0.1 + 0.2, 0, 1]], ["a", "b", "c"]
)


@parametrize_named(
    "similarity",
    {
        "dense ring": sim.ring(range(7)),
        "computed ring": sim.ring(range(2100), scale="shift"),
        "embeddings on a circle": sim.from_embeddings(
            np.column_stack([np.cos(ANGLES), np.sin(ANGLES)]), scale="shift"
        ),
    },
)
def test_ring_matrix_is_exactly_circulant_and_symmetric(similarity):
    matrix = similarity.to_numpy()
    assert (matrix == np.roll(matrix, shift=(1, 1), axis=(0, 1))).all()
    assert (matrix == matrix.T).all()


def test_plutchik_equidistant_emotions_have_exactly_equal_similarity():
    similarity = sim.plutchik(["joy", "love", "optimism"])
    assert similarity["joy", "love"] == similarity["joy", "optimism"]


def test_matching_breaks_near_ties_by_label_order():
    pointwise = sf.pointwise_semantic_f1_score(["c", "b"], ["a"], NEAR_TIE_SIMILARITY)
    hungarian_pairs = sf.extended_hungarian_match(["a"], ["c", "b"], NEAR_TIE_SIMILARITY)[1]

    assert pointwise.reverse_pairs == [("a", "b")]
    assert hungarian_pairs == [("a", "b"), ("a", "c")]


def test_diagnose_breaks_near_ties_by_label_order():
    closest_pairs = sim.diagnose(NEAR_TIE_SIMILARITY, 1).closest
    assert [pair[1] for pair in closest_pairs] == ["b"]


def test_evaluation_tables_break_near_ties_by_label_or_sample_order():
    evaluation = sf.evaluate(["a", "a"], ["c", "b"], NEAR_TIE_SIMILARITY)

    assert evaluation.near_misses()["predicted"] == ["b", "c"]
    assert evaluation.worst_rows()["row"] == [0, 1]


def test_cutoff_keeps_value_within_rounding_error_of_threshold():
    assert sim.cutoff(NEAR_TIE_SIMILARITY, 0.1 + 0.2)["a", "b"] > 0
