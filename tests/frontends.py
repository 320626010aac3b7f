"""Every frontend and analysis, adapted to the signature of `semantic_f1_score`.

Each is called as `function(y_true, y_pred, similarity, **options)` and returns the F-score of
`y_pred`. `test_registry.py` fails if a frontend is missing.
"""

from functools import partial

import dask
import dask.dataframe as dd
import pandas as pd
import polars as pl

import semantic_f1_score as sf


def _make_frame_arguments(y_true, y_pred, options):
    """Return the frame's columns, the `y_true` argument and the options that refer to them."""
    options = dict(options)
    unjudged = options.pop("unjudged", None)
    columns = {"true": y_true, "pred": y_pred, "unjudged": unjudged or y_true}
    if options.get("sample_weight") is not None:
        columns["weight"] = [float(weight) for weight in options["sample_weight"]]
        options["sample_weight"] = "weight"
    true_column = sf.ignoring("true", "unjudged") if unjudged else "true"
    return columns, true_column, options


def score_with_polars(y_true, y_pred, similarity, **options):
    """Score with the polars expressions."""
    columns, true_column, options = _make_frame_arguments(y_true, y_pred, options)
    schema = dict.fromkeys(["true", "pred", "unjudged"], pl.List(pl.String))
    frame = pl.DataFrame(columns, schema_overrides=schema)
    if options["average"] is not None:
        return frame.select(sf.polars.score(true_column, "pred", similarity, **options)).item()
    del options["average"]
    per_label = frame.select(sf.polars.per_label(true_column, "pred", similarity, **options)).item()
    return per_label.struct[3].to_list()


def _score_frame(module, convert_frame, y_true, y_pred, similarity, **options):
    """Score with `module`, which is `sf.pandas` or `sf.dask`."""
    columns, true_column, options = _make_frame_arguments(y_true, y_pred, options)
    frame = convert_frame(pd.DataFrame(columns))
    if options["average"] is not None:
        return module.score(frame, true_column, "pred", similarity, **options)
    del options["average"]
    per_label = module.per_label(frame, true_column, "pred", similarity, **options)
    return per_label.iloc[:, 2].tolist()


def score_with_pandas(y_true, y_pred, similarity, **options):
    """Score a pandas frame."""
    return _score_frame(sf.pandas, pd.DataFrame, y_true, y_pred, similarity, **options)


def score_with_dask(y_true, y_pred, similarity, **options):
    """Score a dask frame with three partitions."""
    partition_frame = partial(dd.from_pandas, npartitions=3)
    with dask.config.set(scheduler="synchronous"):
        return _score_frame(sf.dask, partition_frame, y_true, y_pred, similarity, **options)


def score_with_accumulator(
    y_true, y_pred, similarity, *, average, sample_weight, unjudged=None, **options
):
    """Alternate batches of two samples between two accumulators, then merge them."""
    accumulators = [sf.Accumulator(similarity, **options) for _ in range(2)]
    for batch_index, start in enumerate(range(0, len(y_true), 2)):
        batch = slice(start, start + 2)
        batch_true = y_true[batch]
        if unjudged:
            batch_true = sf.ignoring(batch_true, unjudged[batch])
        batch_weight = None if sample_weight is None else sample_weight[batch]
        accumulators[batch_index % 2].update(batch_true, y_pred[batch], batch_weight)
    return accumulators[0].merge(accumulators[1]).score(average)


def score_with_evaluate(y_true, y_pred, similarity, *, average, **options):
    """Score the result of `evaluate`."""
    return sf.evaluate(y_true, y_pred, similarity, **options).score(average)


def score_with_report(y_true, y_pred, similarity, *, average, **options):
    """Look up the F1 for `average` in the report."""
    table = sf.evaluate(y_true, y_pred, similarity, **options).report().averages
    return table["f1"][table["average"].index(average)]


def score_with_interval(y_true, y_pred, similarity, **options):
    """Return the point estimate of the confidence interval."""
    return sf.confidence_interval(y_true, y_pred, similarity, **options).estimate


def score_with_comparison(y_true, y_pred, similarity, **options):
    """Return the score plus the difference of `y_pred` from itself, which must be 0."""
    score = score_with_interval(y_true, y_pred, similarity, **options)
    comparison = sf.compare(y_true, y_pred, y_pred, similarity, n_resamples=2, **options)
    return score + comparison.estimate


def score_with_leaderboard(y_true, y_pred, similarity, **options):
    """Return the F1 of the only system on a leaderboard."""
    return sf.leaderboard(y_true, {"system": y_pred}, similarity, **options).table["f1"][0]


def score_with_sensitivity(y_true, y_pred, similarity, **options):
    """Return the score under the unperturbed similarity."""
    return sf.sensitivity(y_true, {"system": y_pred}, similarity, noise=[], **options).scores[0]


def _to_unit_scores(y_pred):
    """Give each predicted label the score 1."""
    return [dict.fromkeys(sample, 1.0) for sample in y_pred]


def score_with_curve(y_true, y_pred, similarity, **options):
    """Return the F-score on the precision-recall curve at threshold 1."""
    curve = sf.precision_recall_curve(y_true, _to_unit_scores(y_pred), similarity, **options)
    return curve.at([1]).fscore[0]


def score_with_top_k(y_true, y_pred, similarity, **options):
    """Return the F-score at a `k` that includes every predicted label."""
    y_score = _to_unit_scores(y_pred)
    return sf.precision_recall_at_k(
        y_true, y_score, similarity, k=99, **options, divide_by_k=False
    ).fscore[0]


def score_with_tuning(y_true, y_pred, similarity, **options):
    """Return the tuned score, or the curve's if the best threshold predicts no label."""
    tuned = sf.tune_thresholds(y_true, _to_unit_scores(y_pred), similarity, **options)
    if tuned.threshold == 1:
        return tuned.score
    return score_with_curve(y_true, y_pred, similarity, **options)


# These accept `unjudged=`, a list of labels per sample, and call `sf.ignoring` themselves.
BATCHED_FRONTENDS = {
    "Accumulator": score_with_accumulator,
    "polars": score_with_polars,
    "pandas": score_with_pandas,
    "dask": score_with_dask,
}
FRONTENDS = {
    "semantic_fbeta_score": partial(sf.semantic_fbeta_score, beta=1),
    "evaluate": score_with_evaluate,
    **BATCHED_FRONTENDS,
}
LABEL_ANALYSES = {
    "report": score_with_report,
    "confidence_interval": score_with_interval,
    "compare": score_with_comparison,
    "leaderboard": score_with_leaderboard,
    "sensitivity": score_with_sensitivity,
}
THRESHOLD_ANALYSES = {
    "curve": score_with_curve,
    "at k": score_with_top_k,
    "tune_thresholds": score_with_tuning,
}
ANALYSES = LABEL_ANALYSES | THRESHOLD_ANALYSES
