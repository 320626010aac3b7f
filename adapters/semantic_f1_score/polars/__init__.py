"""Semantic F1 as polars expressions. Importing this also registers `pl.col(...).semantic`.

`true` and `pred` are column names, expressions, or lists of one-hot column names. Wrap one in
`from_scores`, `from_text`, `from_ids` or `from_onehot` to declare its format. The other arguments
are those of `semantic_f1_score`. The F column is named for `beta`: `f1`, `f2`, `f0.5`.
"""

from semantic_f1_score._libraries import check_library_version, import_optional

import_optional("polars")
check_library_version("polars", (2, 2), "semantic_f1_score.polars")

from semantic_f1_score.polars._expressions import (
    SemanticNamespace,
    hungarian,
    matches,
    per_label,
    pointwise,
    score,
)
from semantic_f1_score.polars._long import from_long

__all__ = [
    "SemanticNamespace",
    "from_long",
    "hungarian",
    "matches",
    "per_label",
    "pointwise",
    "score",
]
