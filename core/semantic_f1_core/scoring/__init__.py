"""Aggregation of credits into scores.

- `sums`: sums of credits per sample or per label
- `metrics`: the formulas of precision, recall and the F-score
- `means`: weighted means of scores that may be undefined
- `average`: `Average`, which defines how entries are grouped and weighted
- `totals`: `Totals`, the sums that can be merged across batches
- `f_score`: `compute_f_score`, from label indices to one score
- `attribution`: attribution of credit to label pairs
"""
