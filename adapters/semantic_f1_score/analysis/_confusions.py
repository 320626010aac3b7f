"""Tables of confused labels, and `validate_similarity`, which tests a matrix against them."""

from __future__ import annotations

from collections.abc import Hashable
from math import nan
from typing import TYPE_CHECKING

import numpy as np
from attrs import frozen

from semantic_f1_core.arrays import Floats, Ints
from semantic_f1_core.sets import LabelSets
from semantic_f1_core.similarity.pairs import compute_paired_similarities
from semantic_f1_core.statistics.confusions import count_confusions
from semantic_f1_core.statistics.mantel import MantelResult, run_mantel_test
from semantic_f1_score._checks import check_integer, check_rng
from semantic_f1_score._options import Options
from semantic_f1_score._pipeline import LabeledBatch, read_dataset
from semantic_f1_score._table import Table, TabularResult, transpose_to_columns
from semantic_f1_score._types import Seed, Weights
from semantic_f1_score.analysis._explanations import find_largest_indices
from semantic_f1_score.analysis._paired_test import MAX_RESAMPLES
from semantic_f1_score.inputs.base import LabelsLike
from semantic_f1_score.similarity._similarity import MatrixLike, get_backend

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_NO_CONFUSIONS_NOTE = (
    "There are no confusions: no sample has both a false negative and a false positive."
)
# Three labels have only six permutations, so their p-value cannot be below 0.05.
_MIN_TESTABLE_LABELS = 4
# `SimilarityValidation.pairs` is limited, because each row evaluates the similarity.
_MAX_LISTED_PAIRS = 1000


@frozen(eq=False, repr=False)
class SimilarityValidation(TabularResult):
    """Whether a similarity describes real confusions, as `validate_similarity` returns it.

    Attributes
    ----------
    observed : float
        Mean similarity of the confusions. NaN if there are none.
    expected : float
        Mean similarity of the confusions that the frequencies of the labels alone would give.
    pvalue : float
        One-sided p-value of `observed - expected`, among relabelings of the similarity.
    n_confusions : float
        Weighted number of samples that have both a false negative and a false positive.
    pairs : Table
        Up to 1,000 confused pairs, with `count` and its `expected` value. Those that most exceed
        that value are first.
    notes : tuple of str
        Why the test is uninformative or approximate, if it is.
    """

    observed: float
    expected: float
    pvalue: float
    n_confusions: float
    pairs: Table
    notes: tuple[str, ...]

    @property
    def table(self) -> Table:
        """Table of the two mean similarities, the p-value and the number of confusions."""
        names = ["observed", "expected", "pvalue", "confusions"]
        count = self.n_confusions
        row = [
            self.observed,
            self.expected,
            self.pvalue,
            int(count) if count.is_integer() else count,
        ]
        title = "Mean similarity of confused labels"
        return Table(transpose_to_columns(names, [row]), title, self.notes)


def validate_similarity(
    y_true: LabelsLike,
    y_pred: LabelsLike,
    similarity: MatrixLike,
    *,
    n_resamples: int = 999,
    rng: Seed = 0,
    sample_weight: Weights | None = None,
) -> SimilarityValidation:
    """Test whether the labels that are confused are those that a similarity calls close.

    The confusions are those of `Evaluation.confusions`. Their mean similarity is compared with
    what the frequencies of the labels alone would give, by a Mantel permutation test. The two
    inputs may be true labels and a system's predictions, or two annotators.

    Parameters
    ----------
    y_true : array-like, sparse matrix, frame or Form of length n_samples
        True labels: a collection of labels per sample, one label per sample, or one-hot rows of
        shape (n_samples, n_labels). A wrapper such as `from_text` declares the format.
    y_pred : array-like, sparse matrix, frame or Form of length n_samples
        Predicted labels, in any format that `y_true` accepts. Wrap scores in `from_scores`.
    similarity : Similarity or array-like of shape (n_labels, n_labels)
        The similarity to test. It must list its labels. Other labels are excluded, except that an
        encoder counts them as the nearest listed label.
    n_resamples : int, default=999
        Number of random relabelings. The p-value is at least `1 / (n_resamples + 1)`.
    rng : int, numpy.random.Generator or None, default=0
        Seed or random number generator.
    sample_weight : array-like of shape (n_samples,), default=None
        Non-negative weight of each sample.

    Returns
    -------
    validation : SimilarityValidation
        The observed and the expected mean similarity, the p-value, and the confused pairs.

    Raises
    ------
    ValueError
        If the inputs are empty or differ in length, or if `similarity` has no list of labels.

    Examples
    --------
    >>> S = sf.similarity.ordinal(range(8))
    >>> result = sf.validate_similarity([0, 1, 2, 3, 4, 5, 6], [1, 2, 3, 4, 5, 6, 7], S)
    >>> round(result.observed, 3), round(result.expected, 3), result.pvalue < 0.05
    (0.857, 0.613, True)
    """
    resample_count = check_integer(n_resamples, "n_resamples", high=MAX_RESAMPLES)
    generator = check_rng(rng)
    backend = get_backend(similarity)
    class_count = len(backend.check_has_classes().classes)
    dataset = read_dataset({"y_true": y_true, "y_pred": y_pred}, backend, sample_weight)
    (batch,) = dataset.check_not_empty().encode_systems()

    true = _restrict_to_classes(batch.true, batch, class_count)
    pred = _restrict_to_classes(batch.pred, batch, class_count)
    confusions = count_confusions(true, pred, class_count, batch.sample_weight)
    notes = []
    if batch.vocabulary.unknown_labels and batch.class_indices is None:
        notes.append(
            f"{len(batch.vocabulary.unknown_labels):,} labels outside the similarity are excluded."
        )
    if not confusions.nnz:
        pairs = _build_pair_table(batch, confusions, np.empty(0, np.intp), np.empty(0))
        return SimilarityValidation(nan, nan, nan, 0.0, pairs, (_NO_CONFUSIONS_NOTE, *notes))

    result = run_mantel_test(confusions, batch.pairs, resample_count, generator)
    top_cells = find_largest_indices(confusions.data - result.expected_counts, _MAX_LISTED_PAIRS)
    return SimilarityValidation(
        observed=result.observed,
        expected=result.expected,
        pvalue=result.pvalue,
        n_confusions=float(f"{confusions.data.sum():.12g}"),
        pairs=_build_pair_table(batch, confusions, top_cells, result.expected_counts),
        notes=(*_describe_test_limits(result), *notes),
    )


def build_confusion_table(batch: LabeledBatch, options: Options, top: int | None) -> Table:
    """Return the `top` most frequent confusions, of which one label is among those selected."""
    confusions = count_confusions(
        batch.true, batch.pred, batch.vocabulary.size, batch.sample_weight
    )
    entries = confusions.tocoo()
    is_selected = batch.make_average(options).selected_positions >= 0
    cells = np.flatnonzero(is_selected[entries.row] | is_selected[entries.col])
    order = find_largest_indices(entries.data[cells], top)
    return _build_pair_table(batch, confusions, cells[order])


def _build_pair_table(
    batch: LabeledBatch, confusions: csr_array, cells: Ints, expected_counts: Floats | None = None
) -> Table:
    """Return the labels, the similarity and the count of the stored cells at `cells`."""
    entries = confusions.tocoo()
    true_indices = entries.row[cells].astype(np.intp)
    pred_indices = entries.col[cells].astype(np.intp)
    labels = batch.vocabulary.labels
    similarities = compute_paired_similarities(batch.pairs, true_indices, pred_indices)
    columns: list[tuple[str, list[Hashable]]] = [
        ("gold", [labels[index] for index in true_indices.tolist()]),
        ("predicted", [labels[index] for index in pred_indices.tolist()]),
        ("similarity", similarities.tolist()),
        ("count", entries.data[cells].tolist()),
    ]
    if expected_counts is not None:
        columns.append(("expected", expected_counts[cells].tolist()))
    return Table(columns, notes=[] if len(cells) else [_NO_CONFUSIONS_NOTE])


def _restrict_to_classes(label_sets: LabelSets, batch: LabeledBatch, class_count: int) -> LabelSets:
    """Replace each unknown label by the class that it is counted as, or else remove it."""
    if batch.class_indices is not None:
        return label_sets.remap_labels(batch.class_indices)
    return label_sets.select_entries(label_sets.indices < class_count)


def _describe_test_limits(result: MantelResult) -> list[str]:
    """Return notes on why the test has no power, or is approximate."""
    notes = []
    if result.is_constant and result.observed == result.expected == 0:
        notes.append(
            "There is no off-diagonal similarity between the confused labels, so there is nothing "
            "to test."
        )
    elif result.is_constant:
        notes.append(
            "Every relabeling of the similarity fits these confusions equally well, so they "
            "cannot test it."
        )
    elif result.n_labels < _MIN_TESTABLE_LABELS:
        notes.append(f"With only {result.n_labels} confused labels, no p-value can be below 0.05.")
    if result.is_sampled:
        notes.append("The expected similarity and the p-value use a random sample of label pairs.")
    return notes
