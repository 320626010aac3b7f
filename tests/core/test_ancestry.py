"""The ancestor kernel equals the dense kernel, and both equal the similarity definitions."""

from itertools import product
from math import log
from unittest.mock import patch

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import oracle
import semantic_f1_score as sf
from assertions import assert_allclose
from chunking import patch_chunk_sizes
from frontends import FRONTENDS
from parametrization import parametrize_named
from properties.strategies import chunk_sizes, problems, problems_with_options
from scoring_problem import LABEL_NAMES, to_label_names, to_named_options
from semantic_f1_core import Dense, LabelSets, match
from semantic_f1_core.matching.ancestors import match_by_ancestors, match_exactly
from semantic_f1_core.similarity.ancestry import build_group_similarity

LABEL_COUNT = len(LABEL_NAMES)


def disable_tabulation():
    """Return a context manager in which a new similarity is not converted to a dense matrix."""
    return patch("semantic_f1_score.similarity._similarity.MAX_TABULATED_LABELS", 0)


def compute_ancestors(parents):
    """Return the set of ancestors of each node, including the node itself."""
    ancestors = []
    for node, node_parents in enumerate(parents):
        ancestors.append({node}.union(*(ancestors[parent] for parent in node_parents)))
    return ancestors


def compute_depths(parents):
    """Return the number of nodes on the longest path from a root to each node."""
    depths = []
    for node_parents in parents:
        depths.append(1 + max((depths[parent] for parent in node_parents), default=0))
    return depths


def compute_information_content(parents, train_samples):
    """Return -log(frequency) of each node, with a pseudo-count for nodes that never occur."""
    ancestors = compute_ancestors(parents)
    expanded_samples = [
        set().union(*(ancestors[label] for label in sample)) for sample in train_samples
    ]
    counts = []
    for node, node_parents in enumerate(parents):
        count = sum(node in sample for sample in expanded_samples)
        if count == 0:
            count = min([1, *(counts[parent] for parent in node_parents)]) / 2
        counts.append(count)
    return [-log(count / len(train_samples)) for count in counts]


def build_edges(parents):
    """Return `(parent, child)` pairs of label names. The parent of a root is None."""
    edges = []
    for node, node_parents in enumerate(parents):
        parent_names = [LABEL_NAMES[parent] for parent in node_parents] or [None]
        edges.extend((parent_name, LABEL_NAMES[node]) for parent_name in parent_names)
    return edges


def compute_hierarchy_matrix(parents, method, node_weights):
    """Return the similarity matrix of `method`, computed pair by pair from its definition."""
    ancestors = compute_ancestors(parents)
    matrix = np.eye(LABEL_COUNT)
    for true, pred in product(range(LABEL_COUNT), repeat=2):
        common_ancestors = ancestors[true] & ancestors[pred]
        max_weight = max((node_weights[node] for node in common_ancestors), default=0)
        if method == "overlap":
            matrix[true, pred] = len(common_ancestors) / len(ancestors[true] | ancestors[pred])
        elif true != pred and max_weight != 0:
            matrix[true, pred] = 2 * max_weight / (node_weights[true] + node_weights[pred])
    return matrix


def build_group_matrix(groups, within, across):
    """Return the similarity matrix for `groups`, a list of sets of label names."""
    matrix = np.full((LABEL_COUNT, LABEL_COUNT), across, float)
    for group in groups:
        indices = [LABEL_NAMES.index(label) for label in group]
        matrix[np.ix_(indices, indices)] = within
    np.fill_diagonal(matrix, 1)
    return matrix


def assert_credits_close(actual, expected):
    """Assert that two match results have the same credit for each true and predicted label."""
    assert_allclose(actual.true_entry_credit, expected.true_entry_credit)
    assert_allclose(actual.pred_entry_credit, expected.pred_entry_credit)


@st.composite
def hierarchy_similarities(draw):
    """Draw an untabulated similarity over a random DAG, and its expected matrix."""
    parents = [set()]
    for node in range(1, LABEL_COUNT):
        parents.append(draw(st.sets(st.integers(0, node - 1), max_size=3)))
    edges = build_edges(parents)
    method = draw(st.sampled_from(["wu-palmer", "lin", "overlap"]))
    options = {"method": method, "order": "parent-child"}
    if method == "lin":
        label_sets = st.sets(st.integers(0, LABEL_COUNT - 1), min_size=1, max_size=3)
        train_samples = draw(st.lists(label_sets, min_size=1, max_size=6))
        node_weights = compute_information_content(parents, train_samples)
        options["information"] = sf.similarity.information_content(
            to_label_names(train_samples), edges, order="parent-child"
        )
    else:
        node_weights = compute_depths(parents)

    shuffled_edges = draw(st.permutations(edges))
    with disable_tabulation():
        similarity = sf.similarity.hierarchy(shuffled_edges, LABEL_NAMES, **options)
    return similarity, compute_hierarchy_matrix(parents, method, node_weights)


@st.composite
def group_similarities(draw):
    """Draw an untabulated similarity over possibly overlapping groups, and its expected matrix."""
    groups = draw(st.lists(st.sets(st.sampled_from(LABEL_NAMES), min_size=1), max_size=4))
    similarity_values = st.sampled_from([0, 0.25, 0.5, 1])
    within = draw(similarity_values)
    across = draw(similarity_values)
    with disable_tabulation():
        similarity = sf.similarity.groups(dict(enumerate(groups)), LABEL_NAMES, within, across)
    return similarity, build_group_matrix(groups, within, across)


similarities_with_matrices = hierarchy_similarities() | group_similarities()


@given(
    similarity_and_matrix=similarities_with_matrices,
    problem=problems(min_labels=LABEL_COUNT),
    sizes=chunk_sizes,
)
def test_ancestor_similarity_and_credits_equal_dense_matrix(similarity_and_matrix, problem, sizes):
    similarity, matrix = similarity_and_matrix
    true_sets = LabelSets.from_rows(problem.y_true)
    pred_sets = LabelSets.from_rows(problem.y_pred)

    with patch_chunk_sizes(sizes):
        assert_allclose(similarity.to_numpy(), matrix)
        actual = match(true_sets, pred_sets, similarity._backend.pairs)
        expected = match(true_sets, pred_sets, Dense(matrix))
        assert_credits_close(actual, expected)


@given(problem=problems(min_labels=LABEL_COUNT), sizes=chunk_sizes)
def test_match_exactly_equals_dense_identity_matrix(problem, sizes):
    true_sets = LabelSets.from_rows(problem.y_true)
    pred_sets = LabelSets.from_rows(problem.y_pred)

    with patch_chunk_sizes(sizes):
        actual = match_exactly(true_sets, pred_sets, LABEL_COUNT)
        expected = match(true_sets, pred_sets, Dense(np.eye(LABEL_COUNT)))
        assert_credits_close(actual, expected)


@parametrize_named("frontend", FRONTENDS)
@given(
    similarity_and_matrix=similarities_with_matrices,
    case=problems_with_options(min_labels=LABEL_COUNT),
)
def test_frontend_with_ancestor_similarity_equals_oracle(frontend, similarity_and_matrix, case):
    similarity, matrix = similarity_and_matrix
    problem, options = case
    y_true, y_pred, _ = problem.arguments

    actual = frontend(y_true, y_pred, similarity, beta=1, **to_named_options(options))

    expected = oracle.compute_score(problem.y_true, problem.y_pred, matrix, **options)
    assert_allclose(actual, expected)


def compute_analysis_results(y_true, y_pred, similarity):
    """Return a curve, the partial credit table and the Hungarian score as one flat list."""
    y_score = [{label: len(label) / 10 for label in sample} for sample in y_pred]
    curve = sf.precision_recall_curve(y_true, y_score, similarity, "macro", zero_division=0)
    partial_credit = sf.evaluate(y_true, y_pred, similarity).partial_credit()
    hungarian_score = sf.hungarian_score(y_pred, y_true, similarity, zero_division=0)
    return [*curve.fscore, *partial_credit.to_numpy().ravel(), hungarian_score]


def compute_transformed_scores(y_true, y_pred, similarity):
    """Return F1 after applying each of `subset`, `mix` and `cutoff` to `similarity`."""
    with disable_tabulation():
        subset = sf.similarity.subset(similarity, LABEL_NAMES[8:2:-1])
        transformed_similarities = [
            sf.Similarity(subset, unknown="unrelated"),
            sf.similarity.mix(similarity),
            sf.similarity.cutoff(similarity, 0.45),
        ]
    return [
        sf.semantic_f1_score(y_true, y_pred, transformed, zero_division=0)
        for transformed in transformed_similarities
    ]


@parametrize_named(
    "compute_results",
    {"analyses": compute_analysis_results, "transforms": compute_transformed_scores},
)
@given(similarity_and_matrix=similarities_with_matrices, problem=problems(min_labels=LABEL_COUNT))
def test_results_with_ancestor_similarity_equal_dense_matrix(
    compute_results, similarity_and_matrix, problem
):
    similarity, matrix = similarity_and_matrix
    y_true, y_pred, _ = problem.arguments

    actual = compute_results(y_true, y_pred, similarity)

    expected = compute_results(y_true, y_pred, sf.Similarity(matrix, LABEL_NAMES))
    assert_allclose(actual, expected)


@given(
    group_indices=st.lists(st.integers(-1, 3), min_size=LABEL_COUNT, max_size=LABEL_COUNT),
    problem=problems(min_labels=LABEL_COUNT),
    sizes=chunk_sizes,
)
def test_match_by_ancestors_uses_weight_layers_for_disjoint_groups(group_indices, problem, sizes):
    """`group_indices` has the group of each label, or -1 if the label is in no group."""
    memberships = LabelSets.from_rows([[group] if group >= 0 else [] for group in group_indices])
    similarity = build_group_similarity(memberships, 0.5, 0.25, 1)
    true_sets = LabelSets.from_rows(problem.y_true)
    pred_sets = LabelSets.from_rows(problem.y_pred)
    is_same_group = [
        [true_group >= 0 and true_group == pred_group for pred_group in group_indices]
        for true_group in group_indices
    ]
    matrix = np.where(is_same_group, 0.5, 0.25)
    np.fill_diagonal(matrix, 1)
    expected = match(true_sets, pred_sets, Dense(matrix))

    with patch_chunk_sizes(sizes):
        actual = match_by_ancestors(true_sets, pred_sets, similarity)

    assert similarity.weight_layers
    assert_credits_close(actual, expected)


def test_match_exactly_handles_counter_wraparound():
    """A stale entry of the lookup table is not a match when the chunk counter repeats.

    Each sample is one chunk. Its true label was predicted 127 chunks earlier, when the counter
    last had the same value.
    """
    true_labels = np.arange(1000) % 512
    true_sets = LabelSets.from_single_labels(true_labels)
    pred_sets = LabelSets.from_single_labels((true_labels + 127) % 512)

    with patch("semantic_f1_core.matching.shared_nodes.TABLE_CELLS", 1):
        credits = match_exactly(true_sets, pred_sets, 512)

    assert not credits.true_entry_credit.any()
    assert not credits.pred_entry_credit.any()
