"""Reference implementation of the metrics as plain loops. It shares no code with the library.

Labels are indices into `matrix`, which is indexed as `matrix[true_label][predicted_label]`.
"""

from itertools import permutations
from math import inf, isnan, nan
from typing import NamedTuple


class Totals(NamedTuple):
    """Weighted counts of the predicted and true labels, and the sums of their credits."""

    pred_count: float
    pred_credit: float
    true_count: float
    true_credit: float


def compute_credits(true_labels, pred_labels, matrix):
    """Return the best-match similarity of each predicted label and of each true label."""
    pred_credits = {}
    for pred in pred_labels:
        pred_credits[pred] = max((matrix[true][pred] for true in true_labels), default=0.0)
    true_credits = {}
    for true in true_labels:
        true_credits[true] = max((matrix[true][pred] for pred in pred_labels), default=0.0)
    return pred_credits, true_credits


def sum_credits(sample_credits, sample_weight, labels, label_weight):
    """Return the weighted `Totals` of `labels` over all samples."""
    pred_count = 0.0
    pred_credit = 0.0
    true_count = 0.0
    true_credit = 0.0
    for (pred_credits, true_credits), weight in zip(sample_credits, sample_weight, strict=True):
        for label in set(labels) & set(pred_credits):
            pred_count += weight * label_weight[label]
            pred_credit += weight * label_weight[label] * pred_credits[label]
        for label in set(labels) & set(true_credits):
            true_count += weight * label_weight[label]
            true_credit += weight * label_weight[label] * true_credits[label]
    return Totals(pred_count, pred_credit, true_count, true_credit)


def compute_recall(totals, counting):
    """Return the recall under `counting`, or NaN if it is undefined."""
    if counting == "two-sided":
        return totals.true_credit / totals.true_count if totals.true_count else nan
    true_positives = totals.pred_credit
    false_negatives = totals.true_count - totals.true_credit
    if true_positives + false_negatives > 0:
        return true_positives / (true_positives + false_negatives)
    return 0.0 if totals.true_count else nan


def compute_f_score(totals, beta, star, counting):
    """Return F-beta, or F* if `star`. `beta=0` gives precision and `beta=inf` gives recall."""
    precision = totals.pred_credit / totals.pred_count if totals.pred_count else nan
    recall = compute_recall(totals, counting)
    if beta == 0:
        return precision
    if beta == inf:
        return recall
    if not totals.pred_count and not totals.true_count:
        return nan
    if not precision > 0 or not recall > 0:
        return 0.0
    f_score = (1 + beta**2) * precision * recall / (beta**2 * precision + recall)
    return f_score / (2 - f_score) if star else f_score


def replace_nan(values, replacement):
    """Return `values` as a list, with `replacement` for each NaN."""
    return [replacement if isnan(value) else value for value in values]


def compute_mean(values, weights, zero_division):
    """Return the weighted mean, after replacing NaN with `zero_division`.

    Remaining NaNs are excluded. If the remaining weights are all 0, the mean is unweighted.
    """
    pairs = zip(replace_nan(values, zero_division), weights, strict=True)
    defined_pairs = [(value, weight) for value, weight in pairs if not isnan(value)]
    if not defined_pairs:
        return zero_division
    total_weight = sum(weight for _, weight in defined_pairs)
    if total_weight == 0:
        return sum(value for value, _ in defined_pairs) / len(defined_pairs)
    return sum(value * weight for value, weight in defined_pairs) / total_weight


def compute_score(
    y_true,
    y_pred,
    matrix,
    beta=1.0,
    star=False,
    *,
    average,
    labels,
    sample_weight,
    zero_division,
    counting,
    label_weight=None,
):
    """Return the expected score, or a list of per-label scores if `average` is None."""
    if labels is None:
        labels = range(len(matrix))
    if not label_weight:
        label_weight = [1] * len(matrix)
    if sample_weight is None:
        sample_weight = [1] * len(y_true)
    if average is not None:
        labels = [label for label in labels if label_weight[label]]
    sample_credits = [
        compute_credits(true_labels, pred_labels, matrix)
        for true_labels, pred_labels in zip(y_true, y_pred, strict=True)
    ]

    if average == "samples":
        sample_totals = [
            sum_credits([credits], [1], labels, label_weight) for credits in sample_credits
        ]
        scores = [compute_f_score(totals, beta, star, "two-sided") for totals in sample_totals]
        return compute_mean(scores, sample_weight, zero_division)
    if average == "micro":
        totals = sum_credits(sample_credits, sample_weight, labels, label_weight)
        score = compute_f_score(totals, beta, star, counting)
        return compute_mean([score], [1], zero_division)

    label_totals = [
        sum_credits(sample_credits, sample_weight, [label], label_weight) for label in labels
    ]
    scores = [compute_f_score(totals, beta, star, counting) for totals in label_totals]
    if average is None:
        return replace_nan(scores, zero_division)
    weights_by_average = {
        "macro": [label_weight[label] for label in labels],
        "weighted": [totals.true_count for totals in label_totals],
    }
    return compute_mean(scores, weights_by_average[average], zero_division)


def find_best_match(label, candidates, get_similarity):
    """Return the most similar candidate. Ties go to `label` itself, then to the lowest index."""

    def get_sort_key(candidate):
        return -get_similarity(candidate), candidate != label, candidate

    return min(candidates, key=get_sort_key, default=None)


def compute_hungarian_score(true_labels, pred_labels, matrix):
    """Return the arithmetic Hungarian score by exhaustive search.

    Unassigned labels score their best match, and their total breaks ties between assignments.
    """
    true_labels = sorted(set(true_labels))
    pred_labels = sorted(set(pred_labels))
    if not true_labels and not pred_labels:
        return nan
    if not true_labels or not pred_labels:
        return 0.0
    table = [[matrix[true][pred] for pred in pred_labels] for true in true_labels]
    if len(true_labels) < len(pred_labels):
        table = list(zip(*table, strict=True))

    candidates = []
    for assigned_rows in permutations(range(len(table)), len(table[0])):
        assigned_total = sum(table[row][column] for column, row in enumerate(assigned_rows))
        unassigned_rows = [row for row in range(len(table)) if row not in assigned_rows]
        unassigned_total = sum(max(table[row]) for row in unassigned_rows)
        candidates.append((round(assigned_total, 9), assigned_total + unassigned_total))
    _, best_total = max(candidates)
    return best_total / len(table)
