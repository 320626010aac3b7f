"""Run four synthetic studies based on the Semantic F1 paper, print tables and save a figure.

Usage: python docs/examples/studies.py OUTPUT_DIRECTORY
"""

import sys
from collections.abc import Iterable, Sequence
from itertools import product
from pathlib import Path

import numpy as np
from numpy.random import Generator
from scipy.spatial.distance import cdist
from scipy.stats import kendalltau

import semantic_f1_score as sf

SAMPLE_COUNT = 1000
LABEL_COUNT = 24
LABEL_ANGLES = np.arange(LABEL_COUNT) * 2 * np.pi / LABEL_COUNT
LABEL_COORDINATES = np.column_stack([np.cos(LABEL_ANGLES), np.sin(LABEL_ANGLES)])
RING_SIMILARITY = sf.similarity.ring(range(LABEL_COUNT), scale="shift")
AVERAGES = ("samples", "micro", "macro")
SHIFT_DISTANCES = range(1, 9)
PROBABILITIES = (0.0, 0.25, 0.5, 0.75, 1.0)
PREDICTED_SET_SIZES = (1, 3, 5, 9, 13, 17)
LINE_STYLES = [("#000000", "o"), ("#0072B2", "s"), ("#D55E00", "D"), ("#009E73", "^")]

NamedScores = dict[str, np.ndarray]
# The title, x-axis label, x values and lines of one subplot.
Panel = tuple[str, str, Sequence[float], NamedScores]


def sample_labels(weights: np.ndarray, set_size: int, rng: Generator) -> np.ndarray:
    """Sample `set_size` label indices without replacement for each row of `weights`."""
    sort_keys = -weights / rng.exponential(size=weights.shape)
    return np.argsort(sort_keys, axis=1)[:, :set_size]


def sample_clustered_labels(set_size: int, sample_count: int, rng: Generator) -> np.ndarray:
    """Sample `set_size` label indices around a random angle for each sample."""
    center_angles = rng.uniform(0, 2 * np.pi, (sample_count, 1))
    weights = (1 + np.cos(LABEL_ANGLES - center_angles)) / 2
    return sample_labels(weights, set_size, rng)


def sample_labels_near_pole(pole_angles: np.ndarray, set_size: int, rng: Generator) -> np.ndarray:
    """Sample `set_size` label indices concentrated at each angle in `pole_angles`."""
    weights = np.exp(8 * np.cos(LABEL_ANGLES - pole_angles))
    return sample_labels(weights, set_size, rng)


def shift_labels(
    labels: np.ndarray, distance: int, probability: float, rng: Generator
) -> np.ndarray:
    """With `probability`, shift each label by `distance` along the ring in a random direction."""
    offsets = rng.choice([-distance, distance], labels.shape)
    is_shifted = rng.random(labels.shape) < probability
    return np.where(is_shifted, labels + offsets, labels) % LABEL_COUNT


def compute_f1(
    y_true: np.ndarray,
    y_pred: np.ndarray,
    similarity: sf.Similarity | None,
    average: str = "samples",
) -> float:
    """Compute the F1 of two arrays of label indices. `similarity=None` gives hard F1."""
    return sf.semantic_f1_score(
        sf.from_ids(y_true), sf.from_ids(y_pred), similarity, average=average, zero_division=0
    )


def run_error_size_study(rng: Generator, sample_count: int = SAMPLE_COUNT) -> NamedScores:
    """Run study A, which varies the probability and the distance of errors.

    The array for each matrix has the axes (set size, error probability, distance, average).
    """
    upper_triangle = np.triu(rng.random((LABEL_COUNT, LABEL_COUNT)), 1)
    noise_matrix = upper_triangle + upper_triangle.T + np.eye(LABEL_COUNT)
    similarities = {
        "hard": None,
        "semantic": RING_SIMILARITY,
        "half noise": sf.similarity.mix(RING_SIMILARITY, noise_matrix, 0.5),
        "permuted rows": sf.similarity.permute_rows(RING_SIMILARITY, rng),
    }
    set_sizes = range(1, 5)
    error_probabilities = PROBABILITIES[1:]
    scores = {name: [] for name in similarities}
    for set_size, probability, distance in product(set_sizes, error_probabilities, SHIFT_DISTANCES):
        y_true = sample_clustered_labels(set_size, sample_count, rng)
        y_pred = shift_labels(y_true, distance, probability, rng)
        for name, similarity in similarities.items():
            scores[name] += [
                compute_f1(y_true, y_pred, similarity, average) for average in AVERAGES
            ]
    shape = (len(set_sizes), len(error_probabilities), len(SHIFT_DISTANCES), len(AVERAGES))
    return {name: np.reshape(values, shape) for name, values in scores.items()}


def compute_mean_kendall_tau(scores: np.ndarray) -> np.ndarray:
    """Return the mean Kendall's tau between study A's `scores` and the distance, per average.

    Tau is undefined for constant scores, which count as 0.
    """
    taus = np.apply_along_axis(
        lambda values: kendalltau(SHIFT_DISTANCES, values).statistic, axis=2, arr=scores
    )
    return np.nan_to_num(taus).mean(axis=(0, 1))


def run_bimodal_study(rng: Generator, sample_count: int = SAMPLE_COUNT) -> NamedScores:
    """Run study B, which varies the probability of predicting from the true one of two modes.

    The array for each matrix has one score per probability.
    """
    scores = {"hard": [], "semantic": []}
    for probability in PROBABILITIES:
        true_modes = rng.choice([-1, 1], (sample_count, 1))
        is_correct = rng.random(true_modes.shape) < probability
        predicted_modes = np.where(is_correct, true_modes, -true_modes)
        y_true = sample_labels(np.exp(2 * true_modes * np.cos(LABEL_ANGLES)), 2, rng)
        y_pred = sample_labels(np.exp(2 * predicted_modes * np.cos(LABEL_ANGLES)), 2, rng)
        scores["hard"].append(compute_f1(y_true, y_pred, None))
        scores["semantic"].append(compute_f1(y_true, y_pred, RING_SIMILARITY))
    return {name: np.array(values) for name, values in scores.items()}


def make_two_ring_similarities() -> dict[str, sf.Similarity | None]:
    """Build study C's similarities over two rings of `LABEL_COUNT` labels each."""
    ring_indices = np.repeat([0, 1], LABEL_COUNT)
    is_same_ring = ring_indices[:, None] == ring_indices
    # The true geometry: the centers of the rings are 3 apart.
    separated_points = np.vstack([LABEL_COORDINATES, np.add(LABEL_COORDINATES, [3, 0])])
    within_ring = 0.35 + 0.65 * np.tile(RING_SIMILARITY.to_numpy(), (2, 2))
    across_rings = 0.2 * np.exp(-(cdist(separated_points, separated_points) ** 2) / 4.5)
    # The misleading geometry: the rings are stacked 0.2 apart.
    stacked_points = np.column_stack([np.tile(LABEL_COORDINATES, (2, 1)), 0.2 * ring_indices])
    return {
        "hard": None,
        "sound": sf.Similarity(np.where(is_same_ring, within_ring, across_rings)),
        "misleading": sf.similarity.from_embeddings(stacked_points, kernel="inverse", bandwidth=1),
    }


def run_two_ring_study(rng: Generator, sample_count: int = SAMPLE_COUNT) -> NamedScores:
    """Run study C, which varies the probability of predicting a label on the wrong ring.

    The array for each matrix has the axes (distance, probability).
    """
    similarities = make_two_ring_similarities()
    scores = {name: [] for name in similarities}
    for distance, probability in product(SHIFT_DISTANCES, PROBABILITIES):
        true_positions = sample_clustered_labels(3, sample_count, rng)
        true_rings = rng.integers(2, size=(sample_count, 1))
        is_wrong_ring = rng.random(true_positions.shape) < probability
        predicted_rings = np.where(is_wrong_ring, 1 - true_rings, true_rings)
        predicted_positions = shift_labels(true_positions, distance, probability=1, rng=rng)
        y_true = true_positions + LABEL_COUNT * true_rings
        y_pred = predicted_positions + LABEL_COUNT * predicted_rings
        for name, similarity in similarities.items():
            scores[name].append(compute_f1(y_true, y_pred, similarity))
    shape = (len(SHIFT_DISTANCES), len(PROBABILITIES))
    return {name: np.reshape(values, shape) for name, values in scores.items()}


def run_precision_recall_study(rng: Generator, sample_count: int = SAMPLE_COUNT) -> NamedScores:
    """Run study D, which compares four metrics on labels at two opposite poles of the ring.

    The array for each metric has one score per case: `y_pred` omits a pole, `y_pred` adds a
    pole, then `y_pred` has each of `PREDICTED_SET_SIZES` labels at one of the two true poles.
    """
    pole_angles = rng.uniform(0, 2 * np.pi, (sample_count, 1))
    first_pole = sample_labels_near_pole(pole_angles, 2, rng)
    opposite_pole = sample_labels_near_pole(pole_angles + np.pi, 2, rng)
    both_poles = np.hstack([first_pole, opposite_pole])
    one_pole = sample_labels_near_pole(pole_angles, 2, rng)
    cases = [(both_poles, one_pole), (one_pole, both_poles)]
    for set_size in PREDICTED_SET_SIZES:
        cases.append((both_poles, sample_labels_near_pole(pole_angles, set_size, rng)))

    scores = {"precision": [], "recall": [], "Hungarian": [], "semantic F1": []}
    for true_indices, predicted_indices in cases:
        y_true = sf.from_ids(true_indices)
        y_pred = sf.from_ids(predicted_indices)
        precision, recall, f1, _ = sf.semantic_precision_recall_fscore_support(
            y_true, y_pred, RING_SIMILARITY, average="samples"
        )
        scores["precision"].append(precision)
        scores["recall"].append(recall)
        scores["Hungarian"].append(sf.hungarian_score(y_pred, y_true, RING_SIMILARITY))
        scores["semantic F1"].append(f1)
    return {name: np.array(values) for name, values in scores.items()}


def print_markdown_table(title: str, column_names: Iterable[object], rows: NamedScores) -> None:
    """Print `rows` as a Markdown table, with `title` as the first header cell."""
    header = [title, *map(str, column_names)]
    lines = [header, ["---"] * len(header)]
    for name, values in rows.items():
        lines.append([name, *(f"{value:.3f}" for value in values)])
    for cells in lines:
        print(f"| {' | '.join(cells)} |")
    print()


def save_figure(panels: list[Panel], output_path: Path) -> None:
    """Plot four `panels` in a 2 x 2 grid and save the figure to `output_path`."""
    import matplotlib.pyplot as plt

    figure, axes = plt.subplots(2, 2, figsize=(9, 7), layout="constrained", sharey=True)
    for ax, (title, x_label, x_values, lines) in zip(axes.flat, panels, strict=True):
        for (name, scores), (color, marker) in zip(lines.items(), LINE_STYLES, strict=False):
            ax.plot(x_values, scores, label=name, color=color, marker=marker, markersize=4)
        ax.set(
            title=title, xlabel=x_label, ylabel="samples score", xticks=x_values, ylim=(-0.02, 1.02)
        )
        ax.legend(fontsize="small")
    figure.savefig(output_path, dpi=90)


def main(output_directory: Path) -> None:
    """Print the tables of all studies and write `studies.png` to `output_directory`."""
    error_size_scores = run_error_size_study(np.random.default_rng(0))
    bimodal_scores = run_bimodal_study(np.random.default_rng(0))
    two_ring_scores = run_two_ring_study(np.random.default_rng(0))
    metric_scores = run_precision_recall_study(np.random.default_rng(0))

    # Select set size 3, error probability 1 and the samples average.
    by_distance = {name: scores[2, -1, :, 0] for name, scores in error_size_scores.items()}
    taus = {name: compute_mean_kendall_tau(scores) for name, scores in error_size_scores.items()}
    # Select distance 2.
    by_ring_error = {name: scores[1] for name, scores in two_ring_scores.items()}
    by_set_size = {name: scores[2:] for name, scores in metric_scores.items()}
    case_names = ["Pole missed", "Pole invented"]
    case_names += [f"Crowd of {set_size}" for set_size in PREDICTED_SET_SIZES]

    print_markdown_table("Steps", SHIFT_DISTANCES, by_distance)
    print_markdown_table("Mean tau", AVERAGES, taus)
    print_markdown_table("Chance of the true mode", PROBABILITIES, bimodal_scores)
    print_markdown_table("Chance of changing ring", PROBABILITIES, by_ring_error)
    print_markdown_table("Measure", case_names, metric_scores)

    panels = [
        ("A: size of errors", "steps moved", SHIFT_DISTANCES, by_distance),
        ("B: the right region", "chance of the true mode", PROBABILITIES, bimodal_scores),
        ("C: two rings", "chance of changing ring", PROBABILITIES, by_ring_error),
        ("D: a crowd at one pole", "predicted labels", PREDICTED_SET_SIZES, by_set_size),
    ]
    save_figure(panels, output_directory / "studies.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
