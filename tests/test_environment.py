"""Optional dependencies, scikit-learn scorers, thread safety and determinism."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import make_classification, make_multilabel_classification
from sklearn.metrics import make_scorer
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

import semantic_f1_score as sf
from assertions import assert_allclose

LAZILY_IMPORTED_MODULES = [
    "scipy",
    "pandas",
    "polars",
    "pyarrow",
    "matplotlib",
    "sklearn",
    "dask",
    "tqdm",
    "torchmetrics",
]


def run_python_code(code, blocked_modules=(), **environment):
    """Return stdout + stderr of `code` in a subprocess that cannot import `blocked_modules`."""
    # Importing a module whose entry in `sys.modules` is None raises ImportError.
    preamble = f"import sys; sys.modules.update(dict.fromkeys({list(blocked_modules)}))\n"
    process = subprocess.run(
        [sys.executable, "-c", preamble + code],
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )
    return process.stdout + process.stderr


def test_scoring_lists_does_not_import_scipy_or_optional_dependencies():
    code = f"""
import semantic_f1_score as sf
sf.semantic_f1_score([1], [1])
print(sys.modules.keys() & {LAZILY_IMPORTED_MODULES})
"""
    assert run_python_code(code) == "set()\n"


@pytest.mark.parametrize(
    ("library", "score_expression"),
    [
        ("polars", "frame.select(sf.polars.score('y', 'y', similarity)).item()"),
        ("pandas", "sf.pandas.score(frame, 'y', 'y', similarity)"),
    ],
    ids=["polars", "pandas"],
)
def test_frame_frontend_requires_no_other_optional_dependency(library, score_expression):
    code = f"""
import {library}
import semantic_f1_score as sf
frame = {library}.DataFrame(dict(y=[['a'], ['b']] * 300))
similarity = sf.Similarity(sf.similarity.ordinal(['a', 'b']).to_{library}())
print({score_expression})
"""
    blocked_modules = set(LAZILY_IMPORTED_MODULES) - {library}

    assert run_python_code(code, blocked_modules) == "1.0\n"


@pytest.mark.parametrize(
    ("module", "package"),
    [
        ("plot", "matplotlib"),
        ("polars", "polars"),
        ("pandas", "pandas"),
        ("torchmetrics", "torchmetrics"),
        ("dask", '"dask[dataframe]"'),
    ],
)
def test_missing_dependency_error_includes_pip_command(module, package):
    code = f"import semantic_f1_score.{module}"

    output = run_python_code(code, blocked_modules=LAZILY_IMPORTED_MODULES)

    assert output.endswith(f"pip install {package}\n")


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_scorer_without_similarity_equals_sklearn_f1_macro():
    features, y_true = make_multilabel_classification(120, random_state=0, allow_unlabeled=False)
    model = KNeighborsClassifier()
    scorer = make_scorer(sf.semantic_f1_score, average="macro")

    actual = cross_val_score(model, features, y_true, scoring=scorer)

    assert_allclose(actual, cross_val_score(model, features, y_true, scoring="f1_macro"))


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_scorer_supports_grid_search_in_worker_processes():
    features, y_true = make_multilabel_classification(120, random_state=0, allow_unlabeled=False)
    model = KNeighborsClassifier()
    similarity = sf.similarity.ordinal(list("abcde"))
    scorer = make_scorer(sf.semantic_f1_score, similarity=similarity, average="macro")
    search = GridSearchCV(
        model, {"n_neighbors": [5]}, scoring=scorer, n_jobs=2, error_score="raise"
    )

    search.fit(features, y_true)

    serial_scores = cross_val_score(model, features, y_true, scoring=scorer)
    hard_scores = cross_val_score(model, features, y_true, scoring="f1_macro")
    assert_allclose(search.best_score_, serial_scores.mean())
    assert search.best_score_ > hard_scores.mean()


@pytest.mark.parametrize("classes", [["a", "b"], ["a", "b", "c"]], ids=["binary", "multiclass"])
def test_identity_scorer_on_string_classes_equals_accuracy(classes):
    features, class_indices = make_classification(
        90, n_classes=len(classes), n_informative=4, random_state=0
    )
    y_true = np.array(classes)[class_indices]
    model = KNeighborsClassifier()
    similarity = sf.similarity.identity(classes)
    scorer = make_scorer(
        sf.semantic_f1_score, similarity=similarity, average="samples", pos_label=None
    )

    actual = cross_val_score(model, features, y_true, scoring=scorer)

    assert_allclose(actual, cross_val_score(model, features, y_true, scoring="accuracy"))


def test_shared_similarity_is_thread_safe():
    y_true, y_pred = np.random.default_rng(0).integers(3000, size=(2, 20_000, 3)).astype(str)
    # Labels 2900 to 2999 are unknown.
    similarity = sf.Similarity(sf.similarity.ring(map(str, range(2900))), unknown="unrelated")

    def score_from_index(start):
        return sf.semantic_f1_score(
            y_true[start:], y_pred[start:], similarity, average="macro", zero_division=0
        )

    with ThreadPoolExecutor(8) as pool:
        threaded_scores = list(pool.map(score_from_index, range(8)))

    assert threaded_scores == [score_from_index(start) for start in range(8)]


def test_results_are_independent_of_thread_count_and_hash_seed():
    code = """
import numpy as np
import polars as pl
import semantic_f1_score as sf

y_true, y_pred = np.random.default_rng(0).integers(9, size=(2, 100_000, 3)).astype(str)
similarity = sf.similarity.groups({"low": set("0123"), "high": set("45678")})
frame = pl.LazyFrame({"true": y_true.tolist(), "pred": y_pred.tolist(), "group": y_true[:, 0]})
macro_f1 = sf.polars.score("true", "pred", similarity, "macro")
scores = frame.group_by("group").agg(macro_f1).sort("group").collect(engine="streaming")
print(scores["f1"].round(12).to_list(), similarity.fingerprint)
label_sets = map(set, y_true[:500].tolist())
print(sf.hungarian_score(label_sets, y_pred[:500], similarity, mean_type="harmonic"))
print(round(sf.confidence_interval(y_true, y_pred, similarity).low, 12))
"""
    variables = ["POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "PYTHONHASHSEED"]

    single_threaded_output = run_python_code(code, **dict.fromkeys(variables, "1"))
    multithreaded_output = run_python_code(code, **dict.fromkeys(variables, "4"))

    assert single_threaded_output == multithreaded_output
    assert single_threaded_output.startswith("[0.")  # Scores, not a traceback.


def test_unsupported_polars_version_raises_with_both_versions(monkeypatch):
    monkeypatch.setattr(pl, "__version__", "1.35.2")
    with pytest.raises(ImportError, match=r"requires polars 1\.44 or later, but 1\.35\.2"):
        sf.semantic_f1_score(pl.Series([["a"]]), [["a"]])
