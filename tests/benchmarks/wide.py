"""Time every public function through every frontend, in milliseconds.

Usage: python wide.py [SECTION ...], where SECTION is a key of `SECTIONS`.
The input shapes differ from those in `targets.py`. The script fails if a public function has no
benchmark case; `training.py` times `SemanticF1`.
"""

import gc
import json
import sys
import time
import warnings
from contextlib import ExitStack
from functools import partial
from inspect import isroutine
from operator import itemgetter
from types import SimpleNamespace
from unittest.mock import patch

import dask.dataframe as dd
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import semantic_f1_score as sf
from benchmark_utils import (
    AVERAGES,
    make_embeddings,
    make_label_names,
    make_similarity,
    make_true_and_pred_sets,
    measure_peak_megabytes,
    measure_seconds,
    print_table_header,
    print_table_row,
    run_sections,
    to_csr,
    to_name_lists,
)

LABEL_COUNTS = 3, 500, 50_000
# (n_samples, n_labels, mean_set_size)
INPUT_SHAPES = (
    (100, 3, 2),
    (100, 50_000, 4),
    (10_000, 500, 3),
    (20_000, 9000, 40),
    (300_000, 50_000, 3),
    (1_000_000, 11, 1.3),
)
COLUMNS = "y_true", "y_pred"


class ScoringData:
    """One random data set in every input format."""

    def __init__(self, n_samples, n_labels, mean_set_size):
        labels = make_label_names(n_labels)
        self.n_samples = n_samples
        self.similarity = make_similarity(n_labels)
        self.edges = make_tree_edges(labels)
        self.hierarchy = sf.similarity.hierarchy(self.edges)
        self.label_weight = dict(zip(labels, np.arange(n_labels) % 7 / 2, strict=True))

        true_sets, pred_sets = make_true_and_pred_sets(n_samples, n_labels, mean_set_size)
        self.y_true = to_csr(true_sets, n_labels)
        self.y_pred = to_csr(pred_sets, n_labels)
        self.first_label_ids = [y.indices[y.indptr[:-1]] for y in (self.y_true, self.y_pred)]
        # True positives have the value -1.
        self.y_true_with_ignored = self.y_true - 2 * self.y_true.multiply(self.y_pred)
        self.systems = {
            shift: self.y_pred[np.roll(np.arange(n_samples), shift)] for shift in range(3)
        }

        self.true_lists = to_name_lists(true_sets, n_labels)
        self.pred_lists = to_name_lists(pred_sets, n_labels)
        list_inputs = self.true_lists, self.pred_lists
        self.delimited_text = [sf.from_text(list(map(", ".join, y))) for y in list_inputs]
        self.list_literals = [sf.from_text(list(map(str, y))) for y in list_inputs]

        self.y_score = self.y_pred.copy()
        self.y_score.data = np.random.default_rng(0).random(self.y_score.nnz)
        scores = iter(self.y_score.data.tolist())
        self.score_dicts = [{label: next(scores) for label in sample} for sample in self.pred_lists]

        groups = np.arange(n_samples) % 10
        table = pa.table({"y_true": self.true_lists, "y_pred": self.pred_lists, "group": groups})
        self.polars_frame = pl.from_arrow(table)
        self.pandas_frame = table.to_pandas(types_mapper=pd.ArrowDtype)
        self.dask_frame = dd.from_pandas(self.pandas_frame, npartitions=4)
        self.long_polars_frames = [
            self.polars_frame.select(label=column).with_row_index("id").explode("label")
            for column in COLUMNS
        ]
        self.long_pandas_frames = [frame.to_pandas() for frame in self.long_polars_frames]

        records = {
            "y_true": make_entity_records(self.true_lists),
            "y_pred": make_entity_records(self.pred_lists),
        }
        self.record_lists = list(records.values())
        self.polars_records = pl.DataFrame(records)
        self.pandas_records = pd.DataFrame(records)

        vector_shape = 2, min(n_samples, 50_000), int(mean_set_size), 64
        self.vector_sets = np.random.default_rng(0).random(vector_shape, np.float32)
        self.eval_prediction = SimpleNamespace(
            predictions=self.vector_sets[0, :, 0], label_ids=self.vector_sets[1, :, 0] > 0.9
        )


class SimilarityData:
    """Label names with a random similarity and random embeddings."""

    def __init__(self, n_labels):
        self.labels = make_label_names(n_labels)
        self.similarity = make_similarity(n_labels)
        self.embeddings = make_embeddings(n_labels)


def make_entity_records(samples):
    """Return a tenth of `samples`, with at most three labels each as dicts of a type and a name."""
    return [
        [{"type": label[-1], "name": label} for label in sample[:3]] for sample in samples[::10]
    ]


def make_entity_similarity(**keywords):
    """Return a similarity with an empty cache, which gives 0.5 to entities of one type."""
    return sf.similarity.from_function(
        lambda true, pred: 0.5 * (true["type"] == pred["type"]),
        class_key=itemgetter("type"),
        **keywords,
    )


def store_and_add_accumulators(data):
    """Return the macro F1 of ten copies of an accumulator that went through JSON."""
    accumulator = sf.Accumulator(data.similarity)
    accumulator.update(data.y_true, data.y_pred)
    text = json.dumps(accumulator.to_dict())
    copies = (sf.Accumulator.from_dict(json.loads(text), data.similarity) for _ in range(10))
    return sum(copies).score("macro")


def make_tree_edges(labels):
    """Return the `(parent, child)` edges of a tree with four children per node."""
    return [(labels[index // 4], child) for index, child in enumerate(labels[1:])]


def score_in_batches(data):
    """Return macro F1 from an `Accumulator` updated with 1,000 samples at a time."""
    accumulator = sf.Accumulator(data.similarity)
    for start in range(0, data.n_samples, 1000):
        batch = slice(start, start + 1000)
        accumulator.update(data.true_lists[batch], data.pred_lists[batch])
    return accumulator.score("macro")


def compute_suffix_similarity(true_label, pred_label):
    """Return 0.5 if the last characters are equal, and 0 otherwise."""
    return 0.5 if true_label[-1] == pred_label[-1] else 0.0


def encode_randomly(texts):
    """Return a random vector per text, seeded by the first text."""
    return np.random.default_rng(list(texts[0].encode())).random((len(texts), 64), np.float32)


def compute_fmax_and_smin(data):
    """Return weighted F-max and S-min of the first 20,000 samples."""
    y_true = sf.with_ancestors(data.true_lists[:20_000], data.edges)
    y_score = sf.with_ancestors(data.score_dicts[:20_000], data.edges, propagate="fill")
    curve = sf.precision_recall_curve(y_true, y_score, label_weight=data.label_weight)
    return curve.fmax(), curve.smin()


def render_and_close(ax):
    """Render the figure of `ax`, so that drawing is timed too, and close it."""
    ax.figure.canvas.draw()
    plt.close(ax.figure)


def compute_explanations(data):
    """Return the error analyses of an evaluation."""
    evaluation = sf.evaluate(data.y_true, data.y_pred, data.similarity)
    return evaluation.near_misses(), evaluation.inexact_share(), evaluation.worst_rows()


# Each case takes a `ScoringData`.
SCORING_CASES = {
    "`semantic_f1_score`, CSR": lambda data: sf.semantic_f1_score(
        data.y_true, data.y_pred, data.similarity
    ),
    "precision, recall, F and support, lists": lambda data: (
        sf.semantic_precision_recall_fscore_support(
            data.true_lists, data.pred_lists, data.similarity, average=None
        )
    ),
    "`semantic_fstar_score`, lists, no matrix": lambda data: sf.semantic_fstar_score(
        data.true_lists, data.pred_lists, average="macro"
    ),
    "`from_text`": lambda data: sf.semantic_f1_score(*data.delimited_text, data.similarity),
    "`from_text`, printed lists": lambda data: sf.semantic_f1_score(
        *data.list_literals, data.similarity
    ),
    "lists under `hierarchy`": lambda data: sf.semantic_f1_score(
        data.true_lists, data.pred_lists, data.hierarchy
    ),
    "`with_ancestors`": lambda data: sf.semantic_f1_score(
        sf.with_ancestors(data.true_lists, data.edges),
        sf.with_ancestors(data.pred_lists, data.edges),
    ),
    "`from_scores`, dicts": lambda data: sf.semantic_f1_score(
        data.true_lists, sf.from_scores(data.score_dicts, 0.5, 2), data.similarity
    ),
    "`from_scores`, sparse, top 2": lambda data: sf.semantic_f1_score(
        data.y_true, sf.from_scores(data.y_score, top_k=2), data.similarity
    ),
    "`hungarian_score`": lambda data: sf.hungarian_score(data.y_true, data.y_pred, data.similarity),
    "`Accumulator`, 1,000 samples a batch": score_in_batches,
    "polars `pointwise`": lambda data: data.polars_frame.select(
        sf.polars.pointwise(*COLUMNS, data.similarity)
    ),
    "polars `pointwise`, `hierarchy`": lambda data: data.polars_frame.select(
        sf.polars.pointwise(*COLUMNS, data.hierarchy)
    ),
    "polars `matches`, `hierarchy`": lambda data: data.polars_frame.select(
        sf.polars.matches(*COLUMNS, data.hierarchy)
    ),
    "polars `matches`": lambda data: data.polars_frame.select(
        sf.polars.matches(*COLUMNS, data.similarity)
    ),
    "polars `hungarian`": lambda data: data.polars_frame.select(
        sf.polars.hungarian(*COLUMNS, data.similarity)
    ),
    "polars `score`, 10 groups": lambda data: data.polars_frame.group_by("group").agg(
        sf.polars.score(*COLUMNS, data.similarity, average="macro")
    ),
    "polars `score`, four averages": lambda data: data.polars_frame.select(
        sf.polars.score(*COLUMNS, data.similarity, average=AVERAGES)
    ),
    "polars `per_label`": lambda data: data.polars_frame.select(
        sf.polars.per_label(*COLUMNS, data.similarity)
    ),
    "polars `from_long`": lambda data: sf.polars.from_long(*data.long_polars_frames),
    "pandas `pointwise`": lambda data: sf.pandas.pointwise(
        data.pandas_frame, *COLUMNS, data.similarity
    ),
    "pandas `matches`": lambda data: sf.pandas.matches(
        data.pandas_frame, *COLUMNS, data.similarity
    ),
    "pandas `hungarian`": lambda data: sf.pandas.hungarian(
        data.pandas_frame, *COLUMNS, data.similarity
    ),
    "pandas `score`, 10 groups": lambda data: sf.pandas.score(
        data.pandas_frame, *COLUMNS, data.similarity, "group", average="macro"
    ),
    "pandas `per_label`": lambda data: sf.pandas.per_label(
        data.pandas_frame, *COLUMNS, data.similarity
    ),
    "pandas `from_long`": lambda data: sf.pandas.from_long(*data.long_pandas_frames),
    "Dask `score`, 10 groups": lambda data: sf.dask.score(
        data.dask_frame, *COLUMNS, data.similarity, "group", average="macro"
    ),
    "Dask `per_label`": lambda data: sf.dask.per_label(data.dask_frame, *COLUMNS, data.similarity),
    "`evaluate` and report": lambda data: sf.evaluate(
        data.y_true, data.y_pred, data.similarity
    ).report(),
    "`evaluate` and explanations": compute_explanations,
    "`precision_recall_curve`, sparse": lambda data: sf.precision_recall_curve(
        data.y_true, data.y_score, data.similarity, average="macro"
    ),
    "`precision_recall_curve`, dicts, `hierarchy`": lambda data: sf.precision_recall_curve(
        data.true_lists, data.score_dicts, data.hierarchy
    ),
    "`precision_recall_curve`, per label": lambda data: sf.precision_recall_curve(
        data.y_true, data.y_score, average=None
    ),
    "`precision_recall_at_k`, ranked lists": lambda data: sf.precision_recall_at_k(
        data.true_lists, data.pred_lists, data.similarity
    ),
    "`precision_recall_at_k`": lambda data: sf.precision_recall_at_k(
        data.y_true, data.y_score, data.similarity
    ),
    "`tune_thresholds`": lambda data: sf.tune_thresholds(
        data.y_true, data.y_score, data.similarity
    ),
    "`tune_thresholds`, per label": lambda data: sf.tune_thresholds(
        data.y_true, data.y_score, data.similarity, per_label=True, average="macro"
    ),
    "`confidence_interval`": lambda data: sf.confidence_interval(
        data.y_true, data.y_pred, data.similarity, "macro"
    ),
    "`confidence_interval`, per label": lambda data: sf.confidence_interval(
        data.y_true, data.y_pred, data.similarity, None
    ),
    "`leaderboard`, 3 systems": lambda data: sf.leaderboard(
        data.y_true, data.systems, data.similarity, "macro"
    ),
    "`leaderboard`, 10 groups": lambda data: sf.leaderboard(
        data.y_true, data.systems, data.similarity, by=data.polars_frame["group"]
    ),
    "`agreement`, 3 annotators": lambda data: sf.agreement(data.systems, data.similarity),
    "`compare`, 100 resamples": lambda data: sf.compare(
        data.y_true, data.y_pred, data.y_true, data.similarity, "samples", 100
    ),
    "`sensitivity`, 8 matrices": lambda data: sf.sensitivity(
        data.y_true, {"a": data.y_pred}, data.similarity, n_draws=1
    ),
    "`semantic_precision_score`, `from_ids`": lambda data: sf.semantic_precision_score(
        *(sf.from_ids(ids, data.similarity.labels) for ids in data.first_label_ids), data.similarity
    ),
    "`semantic_recall_score`, one to one": lambda data: sf.semantic_recall_score(
        data.y_true, data.y_pred, data.similarity, matching="one-to-one"
    ),
    "`semantic_fbeta_score`, `label_weight`": lambda data: sf.semantic_fbeta_score(
        data.y_true, data.y_pred, data.similarity, beta=2, label_weight=data.label_weight
    ),
    "polars `score`, `label_weight`, one to one": lambda data: data.polars_frame.select(
        sf.polars.score(
            *COLUMNS,
            data.similarity,
            label_weight=data.label_weight,
            matching="one-to-one",
            average="macro",
        )
    ),
    "`ignoring`": lambda data: sf.semantic_f1_score(
        sf.ignoring(data.y_true, data.systems[1]), data.y_pred, data.similarity
    ),
    "pandas `score`, `ignoring`": lambda data: sf.pandas.score(
        data.pandas_frame, sf.ignoring("y_true", "y_pred"), "y_pred", data.similarity
    ),
    "`from_onehot(ignore=)`": lambda data: sf.semantic_f1_score(
        sf.from_onehot(data.y_true_with_ignored, ignore=-1), data.y_pred, data.similarity
    ),
    "`from_function`": lambda data: sf.semantic_f1_score(
        data.true_lists[:5000],
        data.pred_lists[:5000],
        sf.similarity.from_function(compute_suffix_similarity),
    ),
    "`from_encoder`": lambda data: sf.semantic_f1_score(
        data.true_lists, data.pred_lists, sf.similarity.from_encoder(encode_randomly)
    ),
    "`continuous`": lambda data: sf.semantic_f1_score(
        *data.vector_sets, sf.similarity.continuous()
    ),
    "F-max and S-min, filled": compute_fmax_and_smin,
    "`runs` of 3, `compare`": lambda data: sf.compare(
        data.y_true, sf.runs(data.systems.values()), data.y_pred, data.similarity, "macro"
    ),
    "`compute_metrics`": lambda data: sf.compute_metrics(top_k=2)(data.eval_prediction),
    "the reference's samples score": lambda data: sf.semantic_f1.samples_semantic_f1_score(
        data.true_lists, data.pred_lists, data.similarity
    ),
    "the reference's micro score": lambda data: sf.semantic_f1.semantic_micro_f1_score(
        data.true_lists, data.pred_lists, data.similarity
    ),
    "the reference's macro score": lambda data: sf.semantic_f1.semantic_macro_f1_score(
        data.true_lists, data.pred_lists, data.similarity
    ),
    "`validate_similarity`": lambda data: sf.validate_similarity(
        data.y_true, data.y_pred, data.similarity
    ),
    "`confusions`": lambda data: sf.evaluate(
        data.true_lists, data.pred_lists, data.similarity
    ).confusions(),
    "`compare`, per label": lambda data: sf.compare(
        data.y_true, data.y_pred, data.systems[1], data.similarity, None, 100
    ),
    "`compare`, 10 groups": lambda data: sf.compare(
        data.y_true,
        data.y_pred,
        data.systems[1],
        data.similarity,
        "micro",
        100,
        by=data.polars_frame["group"],
    ),
    "`Accumulator`, stored and added": store_and_add_accumulators,
    "records": lambda data: sf.semantic_f1_score(
        *data.record_lists, make_entity_similarity(), average="macro"
    ),
    "records, `cache`": lambda data: sf.semantic_f1_score(
        *data.record_lists, make_entity_similarity(name="entities", cache={})
    ),
    "polars `score`, records": lambda data: data.polars_records.select(
        sf.polars.score(*COLUMNS, make_entity_similarity(), "macro")
    ),
    "pandas `score`, records": lambda data: sf.pandas.score(
        data.pandas_records, *COLUMNS, make_entity_similarity(), average="macro"
    ),
    "`decode_labels`": lambda data: sf.decode_labels(data.y_true, data.similarity),
    "`cooccurrence`": lambda data: sf.similarity.cooccurrence(data.y_true),
    "`information_content`": lambda data: sf.similarity.information_content(
        data.true_lists, data.edges
    ),
    "`correlation`": lambda data: sf.similarity.correlation(data.true_lists),
}

# Each case takes a `SimilarityData`.
SIMILARITY_CASES = {
    "`identity`": lambda data: sf.similarity.identity(data.labels),
    "`ring`": lambda data: sf.similarity.ring(data.labels),
    "`ordinal`": lambda data: sf.similarity.ordinal(data.labels),
    "`groups`": lambda data: sf.similarity.groups({label: label[-1] for label in data.labels}),
    "`hierarchy`": lambda data: sf.similarity.hierarchy(make_tree_edges(data.labels)),
    "`build_edges`": lambda data: sf.similarity.build_edges(
        [f"{label[-1]} > {label}" for label in data.labels]
    ),
    "`from_embeddings`": lambda data: sf.similarity.from_embeddings(data.embeddings, data.labels),
    "`from_distances`": lambda data: sf.similarity.from_distances(1 - data.similarity.to_numpy()),
    "`Similarity` from pandas": lambda data: sf.Similarity(data.similarity.to_pandas()),
    "`subset`": lambda data: sf.similarity.subset(data.similarity, data.labels[::-1]),
    "`symmetrize`, `rescale`, `cutoff`, `mix`": lambda data: sf.similarity.mix(
        sf.similarity.cutoff(
            sf.similarity.rescale(sf.similarity.symmetrize(data.similarity), 0.1), 0.1
        )
    ),
    "`add_noise`, `permute_rows`": lambda data: sf.similarity.permute_rows(
        sf.similarity.add_noise(data.similarity)
    ),
    "`diagnose`": lambda data: sf.similarity.diagnose(data.similarity),
    "`cap`": lambda data: sf.similarity.cap(
        data.similarity, {label: label[-1] for label in data.labels}
    ),
    "`plutchik`, `moral_foundations`": lambda data: (
        sf.similarity.plutchik(["joy", "fear"]),
        sf.similarity.moral_foundations(["care", "purity"]),
    ),
    "`plot.matrix`": lambda data: render_and_close(sf.plot.matrix(data.similarity)),
    "`plot.matrix`, clustered": lambda data: render_and_close(
        sf.plot.matrix(data.similarity, order="cluster")
    ),
    "`plot.partial_credit`": lambda data: render_and_close(
        sf.plot.partial_credit(sf.evaluate(data.labels, data.labels[::-1], data.similarity))
    ),
    "`plot.precision_recall`": lambda data: render_and_close(
        sf.plot.precision_recall(
            sf.evaluate(data.labels, data.labels[::-1], data.similarity).rows()
        )
    ),
    "`plot.leaderboard`": lambda data: render_and_close(
        sf.plot.leaderboard(
            sf.leaderboard(
                data.labels, {"a": data.labels, "b": data.labels[::-1]}, average="samples"
            )
        )
    ),
    "`plot.sensitivity`": lambda data: render_and_close(
        sf.plot.sensitivity(
            sf.sensitivity(data.labels, {"a": data.labels}, data.similarity, n_draws=1)
        )
    ),
    "one Hungarian row": lambda data: sf.extended_hungarian_match(
        data.labels[:2], data.labels[1:3], data.similarity
    ),
    "one pointwise call": lambda data: sf.pointwise_semantic_f1_score(
        data.labels[:2], data.labels[1:3], data.similarity
    ),
}


def time_case(case, data):
    """Return the milliseconds of `case(data)` as text, or "over limit" for a size limit error."""
    try:
        start = time.perf_counter()
        case(data)
        seconds = time.perf_counter() - start
    except ValueError as error:
        if "limit" not in str(error) and "at most" not in str(error):
            raise
        return "over limit"
    if seconds <= 0.3:
        seconds = measure_seconds(partial(case, data), time_budget=0.05)
    milliseconds = 1e3 * seconds
    return f"{milliseconds:,.0f}" if milliseconds >= 10 else f"{milliseconds:.2g}"


def iter_public_functions():
    """Yield `(module, name, function)` for each function in a public module's `__all__`."""
    for module in (
        sf,
        sf.similarity,
        sf.pandas,
        sf.polars,
        sf.dask,
        sf.plot,
        sf.semantic_f1,
        sf.hungarian,
        sf.analysis,
    ):
        for name in module.__all__:
            member = getattr(module, name)
            if isroutine(member):
                yield module, name, member


def find_untimed_functions():
    """Return the qualified names of the public functions that no benchmark case calls."""
    spies = {}
    with ExitStack() as stack:
        for module, name, function in iter_public_functions():
            spy = stack.enter_context(patch.object(module, name, wraps=function))
            spies[f"{module.__name__}.{name}", function] = spy
        # These calls also trigger the lazy imports, which keeps them out of the timings.
        for case in SCORING_CASES.values():
            case(ScoringData(*INPUT_SHAPES[0]))
        for case in SIMILARITY_CASES.values():
            case(SimilarityData(3))
    called_functions = {function for (_, function), spy in spies.items() if spy.called}
    return [name for name, function in spies if function not in called_functions]


def benchmark_scoring_cases():
    columns = []
    for shape in INPUT_SHAPES:
        data = ScoringData(*shape)
        gc.freeze()  # Otherwise each garbage collection would traverse all of `data`.
        columns.append([time_case(case, data) for case in SCORING_CASES.values()])
        gc.unfreeze()
    column_names = [", ".join(f"{size:_}" for size in shape) for shape in INPUT_SHAPES]
    print_table_header("Samples, labels, per set", *column_names)
    for cells in zip(SCORING_CASES, *columns, strict=True):
        print_table_row(*cells)


def benchmark_scaling():
    """Print how time and peak memory grow from 10,000 samples to ten times as many."""
    datasets = [ScoringData(n_samples, 300, 3) for n_samples in (10_000, 100_000)]
    gc.freeze()
    print_table_header("100,000 samples", "ms", "Time over a tenth", "Peak MB", "MB of a tenth")
    for name, case in SCORING_CASES.items():
        small_case, large_case = (partial(case, data) for data in datasets)
        small_seconds = measure_seconds(small_case, time_budget=0)
        seconds = measure_seconds(large_case, time_budget=0)
        megabytes = (f"{measure_peak_megabytes(run):.0f}" for run in (large_case, small_case))
        print_table_row(name, f"{seconds * 1e3:,.0f}", f"{seconds / small_seconds:.1f}", *megabytes)
    gc.unfreeze()


def benchmark_similarity_cases():
    print_table_header("Matrices", *(f"{n_labels:,} labels" for n_labels in LABEL_COUNTS))
    datasets = [SimilarityData(n_labels) for n_labels in LABEL_COUNTS]
    for name, case in SIMILARITY_CASES.items():
        print_table_row(name, *(time_case(case, data) for data in datasets))


SECTIONS = {
    "builders": benchmark_similarity_cases,
    "functions": benchmark_scoring_cases,
    "scaling": benchmark_scaling,
}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    plt.switch_backend("Agg")
    untimed_functions = find_untimed_functions()
    if untimed_functions:
        sys.exit(f"These public functions have no benchmark case: {untimed_functions}")
    run_sections(SECTIONS, sys.argv[1:])
