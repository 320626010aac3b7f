"""One adapter per input format. Each has its wrapper, its validation and its encoding.

The public names are in `semantic_f1_score` itself. This package is internal.

============== ====================================================== ======================
Module         Format                                                 Wrapper
============== ====================================================== ======================
labels         One label or a collection of labels per sample
onehot         A column of zeros and ones per label                   `from_onehot`
ids            Integer IDs, with a mapping or padding                 `from_ids`
scores         A column of scores per label; thresholds and top k     `from_scores`
keyed_scores   Dicts, pairs or records of labels and scores           `from_scores`
rankings       Scores and ranked lists, for curves and tuning
text           Several labels in one string                           `from_text`
embeddings     A set of vectors per sample, under `continuous()`
ancestors      Any format, plus each label's ancestors                `with_ancestors`
ignored        True labels, with labels to exclude                    `ignoring`
============== ====================================================== ======================

`read` selects the adapter for each argument, and `base` has the two classes that an adapter
extends. `embeddings` has no wrapper: the similarity selects it. Modules that start with an
underscore are helpers of the adapters.

To add a format, create a module with a wrapper, a `Form` subclass and a `ParsedInput` subclass,
and add one `case` to `read.parse_argument`.
"""
