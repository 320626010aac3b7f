"""With `from_encoder`, a free-text prediction is attributed to the most similar class."""

import zlib

import numpy as np
import pytest

import semantic_f1_score as sf
from assertions import assert_allclose
from frontends import FRONTENDS
from parametrization import parametrize_named
from scoring_problem import AVERAGES
from semantic_f1_score import similarity as sim

CLASSES = ["anger", "joy", "fear"]
VECTORS = {
    "anger": [1, 0, 0, 0],
    "joy": [0, 1, 0, 0],
    "fear": [0, 0, 1, 0],
    "furious": [0.8, 0, 0, 0.6],
    "banana": [0, 0.1, 0, 1],
    "engine": [0, 0, 0.1, 1],
}
Y_TRUE = [["anger"], ["joy"], ["fear"]]
# The similarity of "furious" to "anger": (cosine 0.8 - baseline 0.4) / (1 - baseline 0.4).
SYNONYM_CREDIT = 2 / 3


def encode_by_lookup(texts):
    """Return the entry of `VECTORS` for each text, ignoring case and surrounding whitespace."""
    return [VECTORS[text.strip().lower()] for text in texts]


def encode_case_sensitive(texts):
    """Return pseudo-random vectors that are nearly orthogonal for any two distinct strings."""
    return [np.random.default_rng(list(text.encode())).normal(size=300) for text in texts]


def encode_with_offset(texts, offset=1):
    """Add `offset` to the vectors of `encode_case_sensitive`, which raises every cosine."""
    return np.add(encode_case_sensitive(texts), offset)


class FakeEncoderModel:
    """A model whose `encode` method returns seeded random vectors plus Gaussian noise."""

    def __init__(self, seed, noise_std=0.0):
        self.seed = seed
        self.noise_std = noise_std

    def __call__(self, features):
        raise AssertionError("Expected a call to `encode`, not to `__call__`.")

    def encode(self, texts):
        vectors = [
            np.random.default_rng([self.seed, zlib.crc32(text.encode())]).normal(size=32)
            for text in texts
        ]
        noise = np.random.default_rng(1).normal(0, self.noise_std, (len(texts), 32))
        return np.array(vectors) + noise


SIMILARITY = sim.from_encoder(encode_by_lookup, CLASSES)


@parametrize_named("frontend", FRONTENDS)
@parametrize_named(
    ("y_pred", "expected"),
    {
        "case and whitespace variants": ([["Anger"], [" JOY"], ["Fear"]], [1, 1, 1]),
        "synonym": (
            [["furious"], ["joy"], ["fear"]],
            [2 * SYNONYM_CREDIT / (2 * SYNONYM_CREDIT + 2 / 3), 1, 1],
        ),
        "three variants of a synonym": (
            [["furious", "Furious", "FURIOUS "], ["joy"], ["fear"]],
            [2 / 3, 1, 1],
        ),
        "unrelated false positives": (
            [["anger", "banana"], ["joy", "banana"], ["fear", "engine"]],
            [1, 1 / 2, 2 / 3],
        ),
    },
)
def test_free_text_is_attributed_to_nearest_class(frontend, y_pred, expected):
    options = {"beta": 1, "sample_weight": None}

    class_scores = frontend(Y_TRUE, y_pred, SIMILARITY, average=None, **options)
    macro_score = frontend(Y_TRUE, y_pred, SIMILARITY, average="macro", **options)
    joy_score = frontend(Y_TRUE, y_pred, SIMILARITY, average="micro", labels=["joy"], **options)

    assert_allclose(class_scores, expected)
    assert_allclose(macro_score, np.mean(expected))
    assert_allclose(joy_score, expected[1])


@pytest.mark.parametrize("average", AVERAGES)
def test_analysis_functions_match_f1_score_on_free_text(average):
    y_score = [
        {"furious": 0.9, "banana": 0.6, "anger": 0.2},
        {"joy": 0.5, "engine": 0.7},
        {"fear": 0.4},
    ]
    curve = sf.precision_recall_curve(Y_TRUE, y_score, SIMILARITY, average)

    for threshold, expected in zip(curve.thresholds, curve.fscore, strict=True):
        y_pred = sf.from_scores(y_score, threshold)
        score = sf.semantic_f1_score(Y_TRUE, y_pred, SIMILARITY, average=average)
        interval = sf.confidence_interval(Y_TRUE, y_pred, SIMILARITY, average, zero_division=0)
        report = sf.evaluate(Y_TRUE, y_pred, SIMILARITY).report().to_dict()
        assert_allclose(score, expected)
        assert_allclose(interval.estimate, expected)
        assert_allclose(report["averages"][average]["f1"], expected)

    assert sf.tune_thresholds(Y_TRUE, y_score, SIMILARITY, average, per_label=True).score == 1


def test_macro_average_of_multiclass_free_text_covers_all_classes():
    """The three classes score 2/3, 0 and 0."""
    score = sf.semantic_f1_score(
        ["anger"], ["furious"], SIMILARITY, average="macro", zero_division=0
    )
    assert_allclose(score, 2 / 9)


def test_labels_option_raises_on_text_outside_encoder_classes():
    message = "'banana', which is not in the `labels` of `from_encoder`"
    with pytest.raises(ValueError, match=message):
        sf.semantic_f1_score(["anger"], ["banana"], SIMILARITY, labels=["banana"])


def test_from_encoder_uses_matrix_for_classes_and_encoder_for_other_texts():
    class_similarity = sim.groups({"bad": ["anger", "fear"]}, CLASSES)

    for similarity in (
        sim.from_encoder(encode_by_lookup, matrix=class_similarity),
        sim.from_encoder(encode_by_lookup, CLASSES, matrix=class_similarity.to_numpy()),
    ):
        assert_allclose(similarity["anger", "Fear"], 0.5)
        assert_allclose(similarity["anger", "furious"], SYNONYM_CREDIT)
        assert_allclose(similarity["fear", "furious"], 0)
        submatrix = sim.subset(similarity, ["fear", "anger", "furious"]).to_numpy()
        assert_allclose(submatrix[1], [0.5, 1, SYNONYM_CREDIT])
        assert similarity.fingerprint != SIMILARITY.fingerprint


@parametrize_named("labels", {"no labels": None, "one label": CLASSES[:1], "three labels": CLASSES})
def test_encoder_fingerprint_depends_on_model_output_but_not_on_small_noise(labels):
    def compute_fingerprint(encoder):
        return sim.from_encoder(encoder, labels).fingerprint

    fingerprint = compute_fingerprint(FakeEncoderModel(seed=0))

    assert compute_fingerprint(FakeEncoderModel(seed=0, noise_std=1e-5)) == fingerprint
    assert compute_fingerprint(FakeEncoderModel(seed=0).encode) == fingerprint
    assert compute_fingerprint(FakeEncoderModel(seed=1)) != fingerprint


def test_case_and_whitespace_variants_are_one_label_within_and_across_inputs():
    similarity = sim.from_encoder(encode_case_sensitive)
    y_true = [["nlp", "neural nets"]]

    for y_pred in (
        [["nlp", "NLP", "Neural  Nets"]],
        sf.from_scores([{" Nlp": 1, "NEURAL NETS": 1}], 0.5),
    ):
        evaluation = sf.evaluate(y_true, y_pred, similarity)
        assert evaluation.score() == 1
        assert evaluation.score("macro") == 1
        assert evaluation.hard().score() == 1

    # The same holds across the batches of an accumulator.
    accumulator = sf.Accumulator(similarity)
    for variant in "NLP", "nlp":
        accumulator.update([[variant]] * 2000, [[variant]] * 2000)
    assert accumulator.score(None).tolist() == [1]


def test_default_baseline_increases_for_anisotropic_encoder():
    """An offset of 2 gives unrelated texts a cosine of about 0.8."""
    similarity = sim.from_encoder(lambda texts: encode_with_offset(texts, offset=2))

    assert "baseline 0.83" in repr(similarity) or "baseline 0.82" in repr(similarity)
    score = sf.semantic_f1_score([["graphs", "trees"]], [["soup", "tennis", "rain"]], similarity)
    assert score < 0.05


def test_default_baseline_is_unchanged_for_isotropic_encoder():
    default = sim.from_encoder(encode_case_sensitive)
    explicit = sim.from_encoder(encode_case_sensitive, baseline=0.4)
    assert default.fingerprint == explicit.fingerprint


def test_delimited_free_text_requires_explicit_delimiter():
    similarity = sim.from_encoder(encode_case_sensitive)
    y_true = [["delays", "loops"]]
    texts = ["time delays; loops"]

    with pytest.warns(UserWarning, match="sep=';'"):
        sf.semantic_f1_score(y_true, texts, similarity)
    with pytest.raises(ValueError, match="sep=';'"):
        sf.semantic_f1_score(y_true, sf.from_text(texts), similarity)


def test_from_text_splits_free_text_only_on_declared_delimiter():
    y_true = [["Paris", "France"], ["Paris, France", "Lyon"]]
    y_pred = sf.from_text(["Paris; France", "Paris, France; Lyon"], ";")
    assert sf.semantic_f1_score(y_true, y_pred, sim.from_encoder(encode_case_sensitive)) == 1


def test_from_encoder_warns_when_distinct_texts_have_identical_vectors():
    def encode_ascii_only(texts):
        return encode_case_sensitive([text if text.isascii() else "?" for text in texts])

    similarity = sim.from_encoder(encode_ascii_only)
    with pytest.warns(UserWarning, match="the same vector for '咖啡' and '癌症'"):
        sf.semantic_f1_score(["癌症"], ["咖啡"], similarity)


def test_report_omits_per_label_scores_for_encoder_without_classes():
    similarity = sim.from_encoder(encode_case_sensitive)

    report = sf.evaluate(["network"], ["networks"], similarity).report()

    assert report.averages["average"] == ["micro", "samples"]
    assert len(report.labels) == 0


def test_cutoff_and_rescale_apply_to_encoder():
    similarity = sim.from_encoder(encode_with_offset, ["x"], scale="clip")
    credit = similarity["x", "y"]

    assert sim.cutoff(similarity, credit + 0.01)["x", "y"] == 0

    rescaled = sim.rescale(similarity, 0.2)
    scores = sf.semantic_f1_score(["x"], ["y"], rescaled, average=None)
    assert_allclose(scores, [(credit - 0.2) / 0.8])
    assert rescaled.fingerprint != similarity.fingerprint
    assert rescaled.fingerprint != sim.rescale(similarity, 0.3).fingerprint


def test_leaderboard_score_is_independent_of_label_variants_in_other_systems():
    """The variant "joy" in system "b" changes neither the vector nor the weight of "Joy"."""
    similarity = sim.from_encoder(encode_with_offset, scale="clip")
    y_true = [["Joy", "x"]] * 2
    one_system = {"a": [["glad", "x"]] * 2}
    two_systems = {**one_system, "b": [["joy", "x"]] * 2}

    def get_label_weight(text):
        return 5 if text == "Joy" else 1

    expected = sf.leaderboard(y_true, one_system, similarity, label_weight=get_label_weight)
    actual = sf.leaderboard(y_true, two_systems, similarity, label_weight=get_label_weight)

    assert_allclose(actual.table["f1"][-1], expected.table["f1"][-1])  # System "a" ranks last.
