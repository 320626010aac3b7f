"""Semantic F1 on pandas frames. Importing this also registers `df.semantic`.

`true` and `pred` are column names, or lists of one-hot column names. Wrap one in `from_scores`,
`from_text`, `from_ids` or `from_onehot` to declare its format. The other arguments are those of
`semantic_f1_score`. The F column is named for `beta`: `f1`, `f2`, `f0.5`.
"""

from semantic_f1_score._libraries import import_optional

import_optional("pandas")

from semantic_f1_score.pandas._functions import (
    SemanticAccessor,
    hungarian,
    matches,
    per_label,
    pointwise,
    score,
)
from semantic_f1_score.pandas._long import from_long

__all__ = [
    "SemanticAccessor",
    "from_long",
    "hungarian",
    "matches",
    "per_label",
    "pointwise",
    "score",
]
