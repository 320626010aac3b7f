"""Every input format. `test_registry.py` fails if a `from_*` wrapper is missing.

`INPUT_FORMATS[name](samples, label_names)` converts lists of label indices to that format.
"""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from scipy import sparse

import semantic_f1_score as sf
from scoring_problem import to_label_names, to_onehot


def _via_names(convert):
    """Return a converter that applies `convert` to lists of label names."""
    return lambda samples, label_names: convert(to_label_names(samples))


def _via_onehot(convert):
    """Return a converter that applies `convert` to a one-hot array."""
    return lambda samples, label_names: convert(to_onehot(samples, len(label_names)))


def _via_reversed_frame(convert):
    """Return a converter that applies `convert` to a one-hot frame with reversed columns."""

    def convert_samples(samples, label_names):
        frame = pd.DataFrame(to_onehot(samples, len(label_names)), columns=label_names)
        return convert(frame[label_names[::-1]])

    return convert_samples


def _to_polars_lists(samples, dtype):
    """Convert label indices to a polars list column of names, with elements of type `dtype`."""
    strings = pl.Series(to_label_names(samples), dtype=pl.List(pl.String))
    return strings.cast(pl.List(dtype))


def _to_polars_frame(frame):
    """Convert a pandas frame to polars."""
    return pl.DataFrame(frame.to_dict("list"))


def _to_arrow(samples):
    """Convert lists of label names to an Arrow list array."""
    return pa.array(samples, pa.list_(pa.string()))


def _to_chunked_arrow(samples):
    """Convert lists of label names to an Arrow array with two chunks."""
    return pa.chunked_array([_to_arrow(samples[:1]), _to_arrow(samples[1:])])


def _to_offset_ids(samples, label_names):
    """Wrap IDs that start at 50, with a dict from ID to name."""
    ids = [[index + 50 for index in sample] for sample in samples]
    return sf.from_ids(ids, dict(enumerate(label_names, 50)))


def _to_delimited_ids(samples, label_names):
    """Wrap one string of semicolon-separated IDs per sample."""
    strings = [";".join(map(str, sample)) for sample in samples]
    return sf.from_ids(sf.from_text(strings, ";"))


def _to_padded_ids(samples, label_names):
    """Wrap a 2-D array of IDs, padded with -1 to 13 columns."""
    padded = [sample + [-1] * (13 - len(sample)) for sample in samples]
    return sf.from_ids(np.array(padded), pad=-1)


def _to_unnormalized_names(samples):
    """Convert each label name to upper case and prefix a space."""
    return [[f" {name.upper()}" for name in sample] for sample in samples]


def _to_score_dicts(samples):
    """Wrap one `{label: score}` dict per sample, with every score at the threshold."""
    return sf.from_scores([dict.fromkeys(sample, 0.5) for sample in samples], 0.5)


def _to_score_structs(samples):
    """Wrap a polars column with one list of `{label, score}` structs per sample."""
    records = [[{"label": name, "score": 1.0} for name in sample] for sample in samples]
    dtype = pl.List(pl.Struct({"label": pl.String, "score": pl.Float32}))
    return sf.from_scores(pl.Series(records, dtype=dtype), top_k=99)


# Formats that are compatible with every other format.
_NAMED_FORMATS = {
    "lists": _via_names(list),
    "tuples": _via_names(lambda samples: tuple(map(tuple, samples))),
    "sets": _via_names(lambda samples: list(map(set, samples))),
    "frozensets, iterator": _via_names(lambda samples: map(frozenset, samples)),
    "arrays": _via_names(lambda samples: list(map(np.array, samples))),
    "pandas lists": _via_names(pd.Series),
    "pandas arrays": _via_names(lambda samples: _to_arrow(samples).to_pandas()),
    "pandas arrow": _via_names(
        lambda samples: _to_arrow(samples).to_pandas(types_mapper=pd.ArrowDtype)
    ),
    "arrow": _via_names(_to_arrow),
    "arrow chunks": _via_names(_to_chunked_arrow),
    "arrow scalars": _via_names(lambda samples: list(_to_arrow(samples))),
    "polars strings": lambda samples, names: _to_polars_lists(samples, pl.String),
    "polars categorical": lambda samples, names: _to_polars_lists(samples, pl.Categorical),
    "from_ids, sequence": sf.from_ids,
    "from_ids, dict": _to_offset_ids,
    "from_ids, function": lambda samples, names: sf.from_ids(samples, names.__getitem__),
    "from_text": _via_names(lambda samples: sf.from_text(list(map(", ".join, samples)))),
    "from_text, json": _via_names(
        lambda samples: sf.from_text(pl.Series(map(json.dumps, samples)))
    ),
    "from_text, numpy": _via_names(
        lambda samples: sf.from_text([str(np.array(sample)) for sample in samples])
    ),
    "from_text, ids": _to_delimited_ids,
    "unnormalized names": _via_names(_to_unnormalized_names),
    "keyed dicts": _via_names(_to_score_dicts),
    "keyed structs": _via_names(_to_score_structs),
}
# Formats that identify a label by its index alone.
POSITIONAL_FORMATS = {
    "from_ids": lambda samples, names: sf.from_ids(samples),
    "from_ids, polars": lambda samples, names: sf.from_ids(
        pl.Series(samples, dtype=pl.List(pl.UInt8))
    ),
    "from_ids, padded": _to_padded_ids,
    "one-hot int": _via_onehot(np.asarray),
    "one-hot bool": _via_onehot(lambda onehot: onehot.astype(bool)),
    "one-hot float16, column order": _via_onehot(
        lambda onehot: np.asfortranarray(onehot, np.float16)
    ),
    "one-hot csr": _via_onehot(sparse.csr_matrix),
    "one-hot coo": _via_onehot(sparse.coo_array),
    "one-hot unnamed frame": _via_onehot(pd.DataFrame),
    "from_onehot": _via_onehot(lambda onehot: sf.from_onehot(onehot.tolist())),
    "from_onehot, polars": _via_onehot(lambda onehot: sf.from_onehot(pl.Series(onehot))),
    "from_scores": _via_onehot(lambda onehot: sf.from_scores(onehot * 3.0 - 1, threshold=2)),
    "from_scores, sparse": _via_onehot(
        lambda onehot: sf.from_scores(sparse.csr_array(onehot * 0.5), top_k=99)
    ),
}
# Formats with named columns or categories, in another order than the similarity matrix's.
REORDERED_FORMATS = {
    "polars enum": lambda samples, names: _to_polars_lists(
        samples, pl.Enum(["unused", *sorted(names)])
    ),
    "one-hot pandas": _via_reversed_frame(pd.DataFrame),
    "one-hot nullable": _via_reversed_frame(lambda frame: frame.astype("Int64")),
    "one-hot pandas sparse": _via_reversed_frame(
        lambda frame: frame.astype(pd.SparseDtype(int, 0))
    ),
    "one-hot polars": _via_reversed_frame(_to_polars_frame),
    "one-hot struct": _via_reversed_frame(lambda frame: _to_polars_frame(frame).to_struct()),
    "one-hot arrow table": _via_reversed_frame(lambda frame: pa.table(frame.to_dict("list"))),
    "from_scores, frame": _via_reversed_frame(
        lambda frame: sf.from_scores(frame * 0.4, threshold=0.4)
    ),
}
INPUT_FORMATS = _NAMED_FORMATS | POSITIONAL_FORMATS | REORDERED_FORMATS


def are_formats_compatible(format_names):
    """Return False if `format_names` mixes reordered and positional formats, which is ambiguous."""
    has_reordered = any(name in REORDERED_FORMATS for name in format_names)
    has_positional = any(name in POSITIONAL_FORMATS for name in format_names)
    return not (has_reordered and has_positional)
