"""Fingerprints appear in published signatures, so the values pinned here must never change.

Up to 20,000 labels a fingerprint covers every pair. Above that it covers the numbers that define
the matrix, in the order in which the core stores them, so each builder is pinned at both sizes.
"""

import zlib

import numpy as np
import pytest
from scipy import sparse

import semantic_f1_score as sf
from parametrization import parametrize_named
from semantic_f1_score import similarity as sim

SMALL_LABEL_COUNT = 12
LARGE_LABEL_COUNT = 20_011


def make_banded_matrix(label_count):
    """Return a sparse symmetric tridiagonal matrix."""
    return sparse.diags_array([0.5, 1, 0.5], offsets=[-1, 0, 1], shape=(label_count, label_count))


def make_asymmetric_similarity(label_count):
    """Return a sparse asymmetric tridiagonal similarity."""
    values = sparse.diags_array(
        [0.25, 1, 0.75], offsets=[-1, 0, 1], shape=(label_count, label_count)
    )
    return sf.Similarity(values, symmetric=False)


def make_vectors(label_count):
    """Return 3-D vectors of odd multiples of 1/16, which are exact in every float dtype."""
    return (np.arange(label_count)[:, None] * [3, 5, 7] % [17, 19, 23] - 7.5) / 8


def make_samples(label_count):
    """Return one sample per label, each with up to three label indices."""
    return [
        {index, (index + 1) % label_count, index * 7 % label_count} for index in range(label_count)
    ]


def make_group_mapping(label_count, group_size=4):
    """Map each label to a group of `group_size` consecutive labels."""
    return {index: index // group_size for index in range(label_count)}


def make_tree_edges(label_count):
    """Return the (parent, child) edges of a ternary tree."""
    return [((child - 1) // 3, child) for child in range(1, label_count)]


def make_dag_edges(label_count):
    """Return the edges of a ternary tree, plus an extra edge to every fifth node."""
    return [
        *make_tree_edges(label_count),
        *((child // 2 - 1, child) for child in range(5, label_count, 5)),
    ]


def make_lin_similarity(edges, label_count):
    """Return a Lin similarity whose information content increases with the node index."""
    information = {node: node / 64 for node in range(label_count)}
    return sim.hierarchy(edges, method="lin", information=information)


def make_ordinal_similarity(label_count):
    """Return an ordinal similarity over `range(label_count)`."""
    return sim.ordinal(range(label_count))


def encode_crc32(texts):
    """Encode each text as the four centered bytes of its CRC-32."""
    checksums = [zlib.crc32(text.encode()) for text in texts]
    return [[byte - 127.5 for byte in checksum.to_bytes(4, "big")] for checksum in checksums]


def make_encoder_similarity(labels=None, **options):
    """Return a similarity over `encode_crc32` with a fixed baseline."""
    return sim.from_encoder(encode_crc32, labels, baseline=0.4, **options)


def make_text_labels(label_count):
    """Return the labels "text 0", "text 1", ..."""
    return [f"text {index}" for index in range(label_count)]


BUILDERS = {
    "identity": lambda label_count: sim.identity(range(label_count)),
    "identity of names": lambda label_count: sim.identity(make_text_labels(label_count)),
    "ring": lambda label_count: sim.ring(range(label_count)),
    "ring, shifted": lambda label_count: sim.ring(range(label_count), scale="shift"),
    "ring with angles": lambda label_count: sim.ring(
        range(label_count), np.arange(label_count) * 37 % 360
    ),
    "ordinal": make_ordinal_similarity,
    "ordinal, reach=3": lambda label_count: sim.ordinal(range(label_count), 3),
    "groups": lambda label_count: sim.groups(make_group_mapping(label_count)),
    "groups, across < within": lambda label_count: sim.groups(
        make_group_mapping(label_count), within=0.75, across=0.25
    ),
    "groups, across > within": lambda label_count: sim.groups(
        make_group_mapping(label_count), within=0.25, across=0.5
    ),
    "groups that overlap": lambda label_count: sim.groups(
        {step: range(0, label_count, step) for step in (2, 3)}, range(label_count)
    ),
    "wu-palmer": lambda label_count: sim.hierarchy(make_tree_edges(label_count)),
    "wu-palmer on a DAG": lambda label_count: sim.hierarchy(make_dag_edges(label_count)),
    "wu-palmer of some nodes": lambda label_count: sim.hierarchy(
        make_tree_edges(label_count + 4), range(4, label_count + 4)
    ),
    "lin": lambda label_count: make_lin_similarity(make_tree_edges(label_count), label_count),
    "lin on a DAG": lambda label_count: make_lin_similarity(
        make_dag_edges(label_count), label_count
    ),
    "overlap": lambda label_count: sim.hierarchy(make_dag_edges(label_count), method="overlap"),
    "embeddings": lambda label_count: sim.from_embeddings(make_vectors(label_count), baseline=0.4),
    "embeddings, shifted": lambda label_count: sim.from_embeddings(
        make_vectors(label_count), scale="shift"
    ),
    "embeddings, float32": lambda label_count: sim.from_embeddings(
        np.float32(make_vectors(label_count)), baseline=0.4
    ),
    "embeddings, linear": lambda label_count: sim.from_embeddings(
        make_vectors(label_count), kernel="linear", bandwidth=2
    ),
    "embeddings, gaussian": lambda label_count: sim.from_embeddings(
        make_vectors(label_count), kernel="gaussian", bandwidth=2
    ),
    "embeddings, default bandwidth": lambda label_count: sim.from_embeddings(
        make_vectors(label_count), kernel="exponential"
    ),
    "sparse": lambda label_count: sf.Similarity(make_banded_matrix(label_count)),
    "sparse, asymmetric": make_asymmetric_similarity,
    "cooccurrence": lambda label_count: sim.cooccurrence(
        make_samples(label_count), range(label_count)
    ),
    "correlation": lambda label_count: sim.correlation(
        make_samples(label_count), range(label_count)
    ),
    "subset": lambda label_count: sim.subset(
        make_ordinal_similarity(label_count + 2), range(label_count, 0, -1)
    ),
    "subset of identity": lambda label_count: sim.subset(
        sim.identity(range(label_count + 2)), range(label_count, 0, -1)
    ),
    "subset of a tree": lambda label_count: sim.subset(
        sim.hierarchy(make_tree_edges(label_count + 2)), range(label_count, 0, -1)
    ),
    "subset of an encoder": lambda label_count: sim.subset(
        make_encoder_similarity(), make_text_labels(label_count)
    ),
    "symmetrize, mean": lambda label_count: sim.symmetrize(
        make_asymmetric_similarity(label_count), "mean"
    ),
    "symmetrize, min": lambda label_count: sim.symmetrize(
        make_asymmetric_similarity(label_count), "min"
    ),
    "symmetrize, max": lambda label_count: sim.symmetrize(
        make_asymmetric_similarity(label_count), "max"
    ),
    "rescale": lambda label_count: sim.rescale(make_ordinal_similarity(label_count), 0.25, 1.5),
    "cutoff": lambda label_count: sim.cutoff(make_ordinal_similarity(label_count), 0.75),
    "cap": lambda label_count: sim.cap(
        make_ordinal_similarity(label_count), make_group_mapping(label_count), 0.25
    ),
    "mix with identity": lambda label_count: sim.mix(
        make_ordinal_similarity(label_count), weight=0.25
    ),
    "mix of two": lambda label_count: sim.mix(
        make_ordinal_similarity(label_count), sim.ring(range(label_count)), 0.25
    ),
    "add_noise": lambda label_count: sim.add_noise(
        make_ordinal_similarity(label_count), 0.125, rng=1
    ),
    "add_noise, asymmetric": lambda label_count: sim.add_noise(
        make_asymmetric_similarity(label_count), 0.125, rng=1
    ),
    "permute_rows": lambda label_count: sim.permute_rows(
        make_ordinal_similarity(label_count), rng=1
    ),
    "unknown labels unrelated": lambda label_count: sf.Similarity(
        make_ordinal_similarity(label_count), unknown="unrelated"
    ),
}
# Pairs of (fingerprint with SMALL_LABEL_COUNT labels, fingerprint with LARGE_LABEL_COUNT labels).
BUILDER_FINGERPRINTS = {
    "identity": ("0a69ca659240", "873fc605615b"),
    "identity of names": ("c69fedc690b1", "ca775ebd2fa0"),
    "ring": ("f6888403981e", "479c9101ec7e"),
    "ring, shifted": ("6bd940188a00", "4dea507a0fae"),
    "ring with angles": ("86efe0869df2", "2ffba1195645"),
    "ordinal": ("2f97da962aed", "e55b062c076b"),
    "ordinal, reach=3": ("9b30713fa5a6", "8b665b192300"),
    "groups": ("bcf0c821aef8", "8b4f7946ec2c"),
    "groups, across < within": ("b856f112298a", "b98017bb52db"),
    "groups, across > within": ("a6420c4a72c8", "f46ab429f2e0"),
    "groups that overlap": ("135505b21f17", "4efeda5b7384"),
    "wu-palmer": ("750973089206", "5c19509d5f55"),
    "wu-palmer on a DAG": ("1870ae11f39e", "836e98967497"),
    "wu-palmer of some nodes": ("1f742a21254b", "61fb99ad1dac"),
    "lin": ("75eb0c233921", "3de834cb4def"),
    "lin on a DAG": ("f9adc0133578", "151595cfe649"),
    "overlap": ("46a2149d180d", "2cbb24f04495"),
    "embeddings": ("e5b18e67758c", "1469f0714a02"),
    "embeddings, shifted": ("71a660dd5788", "e648abdd8ea8"),
    "embeddings, float32": ("e5b18e67758c", "1469f0714a02"),
    "embeddings, linear": ("9a7d1329ef64", "db11b6f66765"),
    "embeddings, gaussian": ("7136c295c77c", "eca37ba57700"),
    "embeddings, default bandwidth": ("1e81599239d5", "44e38320edfb"),
    "sparse": ("aba9d18bc699", "617814c84dbb"),
    "sparse, asymmetric": ("864d2d148abf", "96dfd8f02826"),
    "cooccurrence": ("394564e55236", "675cfa53e8cd"),
    "correlation": ("89cb1521b339", "82d9a5b35412"),
    "subset": ("ac1b088370e1", "c251c63b210c"),
    "subset of identity": ("320c6090f4ca", "fbba027867c1"),
    "subset of a tree": ("3ae1188e0270", "cf473e7eade6"),
    "subset of an encoder": ("2293865e5df8", "3edccdccc103"),
    "symmetrize, mean": ("aba9d18bc699", "ff1d60f8d914"),
    "symmetrize, min": ("94123e9ad5ec", "0db92b141cee"),
    "symmetrize, max": ("acac52c23db5", "1e9e49854531"),
    "rescale": ("29eb06080397", "69f9fc4f7922"),
    "cutoff": ("cbff03526a33", "e8fff45d92d2"),
    "cap": ("d3493c36734a", "5f4b5a9c7fd7"),
    "mix with identity": ("b902fac8bf11", "7f60876a6cb3"),
    "mix of two": ("17bd22f694e0", "970dae20a8fb"),
    "add_noise": ("59890d95366e", "aea7917e8abe"),
    "add_noise, asymmetric": ("b7fde615f3f1", "870f7d3f5f0e"),
    "permute_rows": ("cb490630d49e", "5f2a28f460de"),
    "unknown labels unrelated": ("e3b2d30c3216", "c16bc713a145"),
}


@pytest.mark.parametrize("name", BUILDERS)
@parametrize_named("label_count", {"small": SMALL_LABEL_COUNT, "large": LARGE_LABEL_COUNT})
def test_builder_fingerprint_matches_pinned_value(name, label_count):
    small_fingerprint, large_fingerprint = BUILDER_FINGERPRINTS[name]
    expected = large_fingerprint if label_count == LARGE_LABEL_COUNT else small_fingerprint

    similarity = BUILDERS[name](label_count)

    assert len(similarity.labels) == label_count
    assert similarity.fingerprint == expected


@parametrize_named(
    ("make_similarity", "expected"),
    {
        "plutchik": (
            lambda: sim.plutchik(["joy", "love", "optimism", "anger", "disgust"]),
            "8de1d571608f",
        ),
        "moral foundations": (
            lambda: sim.moral_foundations(["care", "fairness", "purity"]),
            "81200d468650",
        ),
        "distances": (
            lambda: sim.from_distances([[0, 1, 3], [1, 0, 2], [3, 2, 0]]),
            "0af5276745a9",
        ),
        "dense, unknown labels unrelated": (
            lambda: sf.Similarity(np.eye(2), unknown="unrelated"),
            "d50c88539880",
        ),
        "ring of 2,048": (lambda: sim.ring(range(2048)), "1df25640e03f"),
        "dense of 2,049": (
            lambda: sf.Similarity(make_banded_matrix(2049).toarray()),
            "07820d9b3f96",
        ),
        "sparse of 2,049": (lambda: sf.Similarity(make_banded_matrix(2049)), "07820d9b3f96"),
        "random embeddings": (
            lambda: sim.from_embeddings(np.random.default_rng(0).normal(size=(300, 5))),
            "93414bf2f4bf",
        ),
        "continuous, gaussian": (
            lambda: sim.continuous(kernel="gaussian", bandwidth=2),
            "99b4026c3890",
        ),
        "continuous, linear": (
            lambda: sim.continuous(kernel="linear", bandwidth=2),
            "56cde7ede442",
        ),
        "continuous, cosine": (lambda: sim.continuous(baseline=0.4), "57a98a08dc57"),
        "continuous, cosine by default": (lambda: sim.continuous(), "57a98a08dc57"),
        "continuous, clipped cosine": (lambda: sim.continuous(scale="clip"), "10d265c97206"),
        "continuous, shifted cosine": (lambda: sim.continuous(scale="shift"), "bf228cb541cf"),
        "encoder": (lambda: make_encoder_similarity(), "f251b6af0ea8"),
        "encoder with a name": (lambda: make_encoder_similarity(name="toy"), "4351d578b13e"),
        "encoder with labels": (
            lambda: make_encoder_similarity(make_text_labels(3)),
            "bce8dbd45838",
        ),
        "encoder with many labels": (
            lambda: make_encoder_similarity(make_text_labels(SMALL_LABEL_COUNT)),
            "ae56d0a3a111",
        ),
        "encoder with labels and a name": (
            lambda: make_encoder_similarity(make_text_labels(3), name="toy"),
            "9c2e9b430d12",
        ),
        "encoder with a matrix": (
            lambda: make_encoder_similarity(matrix=sim.ordinal(make_text_labels(3))),
            "9acee76a7d6c",
        ),
        "encoder with part of a matrix": (
            lambda: make_encoder_similarity(
                make_text_labels(2), matrix=sim.ordinal(make_text_labels(3))
            ),
            "0e3677574d5d",
        ),
        "encoder with a distance kernel": (
            lambda: sim.from_encoder(encode_crc32, kernel="inverse", bandwidth=99),
            "233213474f3a",
        ),
    },
)
def test_fixed_size_similarity_fingerprint_matches_pinned_value(make_similarity, expected):
    assert make_similarity().fingerprint == expected


def test_signature_without_similarity_contains_pinned_fingerprint():
    assert "matrix fd5725f0c316 " in sf.evaluate([0], [0]).report().signature


def return_half_credit(true_label, predicted_label):
    """Return 0.5 for any label pair."""
    return 0.5


TRANSFORMS = {
    "none": lambda source: source,
    "subset": lambda source: sim.subset(source, ["c", "a"]),
    "symmetrize, mean": sim.symmetrize,
    "symmetrize, min": lambda source: sim.symmetrize(source, "min"),
    "symmetrize, max": lambda source: sim.symmetrize(source, "max"),
    "rescale": lambda source: sim.rescale(source, 0.25, 1.5),
    "cutoff": lambda source: sim.cutoff(source, 0.75),
    "cap": lambda source: sim.cap(source, {"a": 0, "b": 0}, 0.25),
    "cap, no limit": lambda source: sim.cap(source, {"a": 0, "b": 0}, 1),
    "mix with identity": lambda source: sim.mix(source, weight=0.25),
    "mix with a matrix": lambda source: sim.mix(source, sim.ordinal(["a", "b", "c"]), 0.25),
    "mix with an encoder": lambda source: sim.mix(source, make_encoder_similarity(), 0.25),
    "add_noise": lambda source: sim.add_noise(source, 0.125, rng=1),
    "permute_rows": lambda source: sim.permute_rows(source, rng=1),
    "two transforms": lambda source: sim.cutoff(sim.rescale(source, 0.25), 0.5),
}
# Pairs of (fingerprint of the transformed function, fingerprint of the transformed encoder).
TRANSFORM_FINGERPRINTS = {
    "none": ("488b2adfad19", "b9580f106ad3"),
    "subset": ("a4b93c839548", "ab20bc2cc428"),
    "symmetrize, mean": ("191faae708f3", "019f9cf53f60"),
    "symmetrize, min": ("b8ed0d8b9704", "13a7c2b9d9ac"),
    "symmetrize, max": ("347406e98cde", "e24d9a408270"),
    "rescale": ("e8fa8059e403", "10e3d8d3f2d5"),
    "cutoff": ("d7ae1d32814c", "b82fa9e90fd7"),
    "cap": ("7d665bac63a2", "d15e8cda0b5a"),
    "cap, no limit": ("761c9e9b80b5", "d15e8cda0b5a"),
    "mix with identity": ("9b60e226dc37", "9a3c02a0ca1d"),
    "mix with a matrix": ("f72f818665c7", "f922906bc848"),
    "mix with an encoder": ("18844bb58bb2", "89e852a50e74"),
    "add_noise": ("d2f9ebed0b09", "643f79293077"),
    "permute_rows": ("a0c02e2f71ed", "d15e8cda0b5a"),
    "two transforms": ("0a8c87ff00c6", "dd6e1b55d335"),
}


@pytest.mark.parametrize("name", TRANSFORMS)
def test_transformed_function_and_encoder_fingerprints_match_pinned_values(name):
    labels = ["a", "b", "c"]
    sources = [
        sim.from_function(return_half_credit, labels, name="half"),
        make_encoder_similarity(labels),
    ]
    fingerprints = tuple(TRANSFORMS[name](source).fingerprint for source in sources)
    assert fingerprints == TRANSFORM_FINGERPRINTS[name]
