"""Check that this library's scores equal the reference package's on random inputs.

Usage: python against_reference.py REFERENCE_PYTHON
REFERENCE_PYTHON is an interpreter that has the reference package installed.
"""

import json
import subprocess
import sys
import warnings
from pathlib import Path
from pkgutil import resolve_name

import numpy as np

import semantic_f1_score as sf
from benchmark_utils import AVERAGES, make_label_sets, make_similarity, to_name_lists


def make_request(function_name, args, similarity, n_repeats=0, **kwargs):
    """Describe a function call as a JSON-serializable dict for `reference.py`."""
    return {
        "function_name": function_name,
        "args": args,
        "kwargs": kwargs,
        "n_repeats": n_repeats,
        "matrix": similarity.to_numpy().tolist(),
        "labels": similarity.labels,
    }


def run_reference_requests(reference_python, requests):
    """Execute `requests` with the reference package, and return one response for each."""
    command = [reference_python, "-I", Path(__file__).with_name("reference.py")]
    return json.loads(subprocess.check_output(command, input=json.dumps(requests), text=True))


def iter_api_requests(y_true, y_pred, similarity):
    """Yield requests for each documented function, argument style and result type."""

    def make_api_request(function_name, *args, **kwargs):
        return make_request(function_name, args, similarity, **kwargs)

    for average in (*AVERAGES, None):
        yield make_api_request("semantic_f1_score", y_true, y_pred, average=average)
    yield make_api_request(
        "semantic_f1_score", y_true, y_pred, average="macro", labels=similarity.labels[1:3]
    )
    yield make_api_request("semantic_f1.semantic_f1_score", y_true=y_true, y_pred=y_pred)

    first_sample = {"pred_set": y_pred[0], "true_set": y_true[0]}
    for return_components in False, True:
        options = {"return_components": return_components}
        yield make_api_request("pointwise_semantic_f1_score", **first_sample, **options)
        yield make_api_request(
            "semantic_f1.pointwise_semantic_f1_score", y_pred[0], y_true[0], **options
        )
        yield make_api_request("semantic_f1.samples_semantic_f1_score", y_pred, y_true, **options)
        yield make_api_request(
            "semantic_f1.semantic_micro_f1_score", preds=y_pred, trues=y_true, **options
        )
        for average in "macro", "weighted", None:
            yield make_api_request(
                "semantic_f1.semantic_macro_f1_score", y_pred, y_true, average=average, **options
            )

    yield make_api_request("hungarian_score", y_pred, y_true)
    for mean_type in "arithmetic", "harmonic":
        yield make_api_request(
            "hungarian.extended_hungarian_match", **first_sample, mean_type=mean_type
        )


def flatten_scores(result):
    """Return the numbers in a nested `result`, without the labels, whose order may differ."""
    if isinstance(result, str):
        return []
    if isinstance(result, dict):
        return flatten_scores([result[key] for key in sorted(result)])
    if isinstance(result, list | tuple | np.ndarray):
        return [score for item in result for score in flatten_scores(item)]
    return [float(result)]


def make_asymmetric_case(true_labels, pred_labels, labels, rng):
    """Return a request with an asymmetric matrix, and its score computed as the manual says."""
    n_labels = len(labels)
    matrix = np.maximum(rng.random((n_labels, n_labels)), np.eye(n_labels))
    similarity = sf.Similarity(matrix, labels, symmetric=False)
    transposed = sf.Similarity(matrix.T, labels, symmetric=False)
    precision = sf.semantic_precision_score([true_labels], [pred_labels], similarity)
    recall = sf.semantic_recall_score([true_labels], [pred_labels], transposed)
    f1 = 2 * precision * recall / (precision + recall or 1)
    return make_request("pointwise_semantic_f1_score", [pred_labels, true_labels], similarity), f1


def iter_random_cases(rng):
    """Yield `(request, result of this library)` for one random data set of 8 samples."""
    n_labels = int(rng.integers(4, 12))
    similarity = make_similarity(n_labels)
    # True sets are never empty: the packages differ by design when both sets are empty.
    y_true = to_name_lists(make_label_sets(rng.integers(1, 5, 8), n_labels, rng), n_labels)
    y_pred = to_name_lists(make_label_sets(rng.integers(0, 5, 8), n_labels, rng), n_labels)
    for request in iter_api_requests(y_true, y_pred, similarity):
        function = resolve_name(f"semantic_f1_score.{request['function_name']}")
        result = function(*request["args"], correlation_matrix=similarity, **request["kwargs"])
        yield request, result
    yield make_asymmetric_case(y_true[0], y_pred[0], similarity.labels, rng)


def main(reference_python):
    rng = np.random.default_rng(0)
    cases = [case for _ in range(100) for case in iter_random_cases(rng)]
    responses = run_reference_requests(reference_python, [request for request, _ in cases])

    differences = []
    for (request, result), response in zip(cases, responses, strict=True):
        actual = flatten_scores(result)
        expected = flatten_scores(response["result"])
        np.testing.assert_allclose(
            actual, expected, rtol=0, atol=1e-12, err_msg=str(request), strict=True
        )
        differences.extend(np.abs(np.subtract(actual, expected)))
    print(f"{len(differences):,} scores agree; the largest difference is {max(differences):.1e}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(sys.argv[1])
