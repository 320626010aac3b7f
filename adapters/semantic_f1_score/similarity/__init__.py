"""Build, transform and diagnose similarity matrices.

Each builder returns a `Similarity` in the caller's label order. By default unrelated labels have a
similarity near 0: `scale="clip"` is `max(x, 0)`, and `scale="shift"` is the paper's `(1 + x) / 2`.
"""

from semantic_f1_score._paths import build_edges
from semantic_f1_score.similarity._cooccurrence import cooccurrence, correlation
from semantic_f1_score.similarity._diagnosis import Diagnosis, diagnose
from semantic_f1_score.similarity._encoder import TEXT_BASELINE
from semantic_f1_score.similarity._function import from_function
from semantic_f1_score.similarity._hierarchy import hierarchy, information_content
from semantic_f1_score.similarity._predefined import (
    groups,
    identity,
    moral_foundations,
    ordinal,
    plutchik,
    ring,
)
from semantic_f1_score.similarity._transforms import (
    add_noise,
    cap,
    cutoff,
    mix,
    permute_rows,
    rescale,
    subset,
    symmetrize,
)
from semantic_f1_score.similarity._vectors import (
    continuous,
    from_distances,
    from_embeddings,
    from_encoder,
)

__all__ = [
    "TEXT_BASELINE",
    "Diagnosis",
    "add_noise",
    "build_edges",
    "cap",
    "continuous",
    "cooccurrence",
    "correlation",
    "cutoff",
    "diagnose",
    "from_distances",
    "from_embeddings",
    "from_encoder",
    "from_function",
    "groups",
    "hierarchy",
    "identity",
    "information_content",
    "mix",
    "moral_foundations",
    "ordinal",
    "permute_rows",
    "plutchik",
    "rescale",
    "ring",
    "subset",
    "symmetrize",
]
