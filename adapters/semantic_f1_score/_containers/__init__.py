"""Convert a user's container to a `Column` or a `NumericTable`, without interpreting its values.

- `convert`: selects the module for a container
- `column` and `table`: the two results, and conversions between them
- `python`, `numpy`, `torch`, `pandas`, `polars`, `arrow` and `datasets`: one library each
"""
