"""Integration with torchmetrics, Lightning and Hugging Face. Run with `nox -s training`."""

import json
import os
import pickle
import socket
import subprocess
import sys

import datasets
import lightning
import numpy as np
import pytest
import torch
import transformers
from sentence_transformers import SentenceTransformer
from torchmetrics import MetricCollection
from torchmetrics.classification import MulticlassF1Score, MultilabelF1Score

import semantic_f1_score as sf
from assertions import assert_allclose
from parametrization import parametrize_named
from scoring_problem import AVERAGES
from semantic_f1_score.torchmetrics import SemanticF1

pytestmark = pytest.mark.filterwarnings("ignore")
SIMILARITY = sf.similarity.ordinal(list("abcde"))
rng = np.random.default_rng(0)
Y_TRUE = torch.tensor(rng.random((100, 5)) < [0.5, 0.3, 0.2, 0.1, 0.02]).long()
LOGITS = (Y_TRUE * 1.5 - 1 + torch.tensor(rng.normal(size=Y_TRUE.shape))).float()
IS_IGNORED = torch.tensor(rng.random(Y_TRUE.shape) < 0.3)
BATCHES = list(zip(LOGITS.split(16), Y_TRUE.split(16), strict=True))

# Rank 0 scores the first 10 samples and rank 1 the rest. Both print the synchronized score.
DISTRIBUTED_WORKER_SCRIPT = """
import sys

import torch

import semantic_f1_score as sf

rank, port, data_path = sys.argv[1:]
address = f"tcp://127.0.0.1:{port}"
torch.distributed.init_process_group("gloo", address, rank=int(rank), world_size=2)
metric = sf.torchmetrics.SemanticF1(sf.similarity.ordinal(list("abcde")), "macro", threshold=0)
logits, y_true = torch.load(data_path)
shard = slice(10) if rank == "0" else slice(10, None)
metric(logits[shard], y_true[shard])
print(metric.compute().item())
torch.distributed.destroy_process_group()
"""


def compute_expected_f1(
    average="macro", logits=LOGITS, y_true=Y_TRUE, threshold=0, similarity=SIMILARITY
):
    """Binarize `logits` at `threshold` and score them in one call to `semantic_f1_score`."""
    y_pred = logits >= threshold
    return sf.semantic_f1_score(y_true, y_pred, similarity, average=average, zero_division=0)


@pytest.mark.parametrize("average", [*AVERAGES, None])
def test_metric_forward_returns_batch_score_and_accumulates_state(average):
    """The state also persists through `clone` and pickling, and `reset` clears it."""
    metric = SemanticF1(SIMILARITY, average, threshold=0)
    for _epoch in range(2):
        for batch_index, (logits, y_true) in enumerate(BATCHES):
            if batch_index % 2 == 1:
                batch_score = metric(logits.clone().requires_grad_(), y_true)
                assert_allclose(batch_score, compute_expected_f1(average, logits, y_true))
            else:
                metric.update(logits, y_true)
            metric = pickle.loads(pickle.dumps(metric.clone()))
        assert_allclose(metric.compute(), compute_expected_f1(average))
        metric.reset()


def test_metric_without_similarity_equals_torchmetrics():
    metric = SemanticF1(None, "macro", num_labels=5, threshold=0.5)
    reference = MultilabelF1Score(5)
    probabilities = LOGITS.sigmoid()
    assert_allclose(metric(probabilities, Y_TRUE), reference(probabilities, Y_TRUE), atol=1e-6)


def test_metric_multilabel_ignore_index_equals_torchmetrics():
    y_true = torch.where(IS_IGNORED, -1, Y_TRUE)
    metric = SemanticF1(None, "macro", num_labels=5, threshold=0.5, ignore_index=-1)
    reference = MultilabelF1Score(5, ignore_index=-1)
    probabilities = LOGITS.sigmoid()
    assert_allclose(metric(probabilities, y_true), reference(probabilities, y_true), atol=1e-6)


def test_metric_multiclass_ignore_index_equals_torchmetrics():
    y_true = torch.where(IS_IGNORED[:, 0], -1, Y_TRUE.argmax(1))
    metric = SemanticF1(None, "micro", num_labels=5, top_k=1, ignore_index=-1)
    reference = MulticlassF1Score(5, average="micro", ignore_index=-1)
    assert_allclose(metric(LOGITS, y_true), reference(LOGITS, y_true), atol=1e-6)


def test_metric_raises_on_probabilities_without_threshold():
    with pytest.raises(ValueError, match="only 0 and 1"):
        SemanticF1(SIMILARITY).update(LOGITS.sigmoid(), Y_TRUE)


def test_metric_applies_threshold_to_logits_in_unit_interval():
    logits = torch.tensor([[0.2, 0.3, 0.1, 0.4, 0.2]])
    assert SemanticF1(SIMILARITY, threshold=0)(logits, torch.ones(1, 5)) == 1


def test_metric_accepts_multiclass_targets():
    y_true = Y_TRUE[:, :4].argmax(1)
    y_pred = sf.from_scores(LOGITS, top_k=1)
    expected = sf.semantic_f1_score(y_true, y_pred, SIMILARITY, average="macro")
    assert_allclose(SemanticF1(SIMILARITY, "macro", top_k=1)(LOGITS, y_true), expected)
    assert SemanticF1(SIMILARITY, "macro")(y_true, y_true) == 1


def test_metric_collection_does_not_share_state_between_binary_and_samples_average():
    collection = MetricCollection(
        {
            "binary": SemanticF1(SIMILARITY, "binary", threshold=0, pos_label="a"),
            "samples": SemanticF1(SIMILARITY, threshold=0),
        }
    )
    # The first batch is one correct prediction of `pos_label`, so both metrics agree on it.
    y_true = torch.cat([torch.eye(5)[:1].long(), Y_TRUE])
    logits = torch.cat([y_true[:1] * 2.0 - 1, LOGITS])

    collection.update(logits[:1], y_true[:1])
    collection.update(logits[1:], y_true[1:])

    assert_allclose(collection.compute()["samples"], compute_expected_f1("samples", logits, y_true))


def test_metric_collection_does_not_share_state_across_similarities_or_thresholds():
    """A collection groups the metrics whose states are equal after the first batch."""
    configurations = {
        "macro": (SIMILARITY, "macro", 0),
        "micro": (SIMILARITY, "micro", 0),
        "identity": (sf.similarity.identity(SIMILARITY.labels), "macro", 0),
        "higher_threshold": (SIMILARITY, "macro", 0.5),
    }
    collection = MetricCollection(
        {
            name: SemanticF1(similarity, average, threshold=threshold)
            for name, (similarity, average, threshold) in configurations.items()
        }
    )
    perfect_logits = Y_TRUE * 2.0 - 1

    collection.update(perfect_logits, Y_TRUE)
    for logits, y_true in BATCHES:
        collection.update(logits, y_true)

    all_logits = torch.cat([perfect_logits, LOGITS])
    all_targets = torch.cat([Y_TRUE, Y_TRUE])
    for name, (similarity, average, threshold) in configurations.items():
        expected = compute_expected_f1(average, all_logits, all_targets, threshold, similarity)
        assert_allclose(collection.compute()[name], expected)
    assert len(collection.compute_groups) == 3  # Only "macro" and "micro" share their state.


@parametrize_named(
    "convert_scores", {"dense": torch.clone, "list": list, "sparse": torch.Tensor.to_sparse}
)
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32], ids=str)
def test_inputs_accept_tensors_with_grad_in_any_float_dtype_and_layout(convert_scores, dtype):
    scores = torch.tensor([[0.7, 0.1, 0, 0, 0]], dtype=dtype, requires_grad=True)
    weights = torch.ones(1, dtype=dtype, requires_grad=True)
    y_pred = sf.from_scores(convert_scores(scores), 0.7)
    assert sf.semantic_f1_score([[torch.tensor(0)]], y_pred, SIMILARITY, sample_weight=weights) == 1
    assert sf.similarity.from_embeddings(scores)[0, 0] == 1


@pytest.mark.parametrize("precision", ["32-true", "bf16-true"])
def test_lightning_logs_epoch_level_score(precision):
    class ValidationModule(lightning.LightningModule):
        def __init__(self):
            super().__init__()
            self.f1 = SemanticF1(SIMILARITY, "macro", threshold=0)

        def validation_step(self, batch, _batch_index):
            self.f1(*batch)
            self.log("f1", self.f1, on_step=False, on_epoch=True)

    trainer = lightning.Trainer(
        logger=False, enable_checkpointing=False, accelerator="cpu", precision=precision
    )
    dataset = torch.utils.data.TensorDataset(LOGITS, Y_TRUE)
    loader = torch.utils.data.DataLoader(dataset, batch_size=16)
    module = ValidationModule()
    for _epoch in range(2):
        logged_metrics = trainer.validate(module, loader, verbose=False)[0]
        assert_allclose(logged_metrics["f1"], compute_expected_f1(), atol=1e-6)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16], ids=str)
def test_metric_state_keeps_precision_after_cast_to_half(dtype):
    metric = SemanticF1(SIMILARITY, "macro", threshold=0)
    torch.nn.Sequential(metric).to(dtype)
    for logits, y_true in BATCHES * 30:
        sample_weight = torch.full((len(y_true),), 1000.0)
        metric(logits, y_true, sample_weight)
        metric.set_dtype(dtype).to(dtype)
    assert_allclose(metric.compute(), compute_expected_f1())
    assert {state.dtype for state in metric.metric_state.values()} == {torch.int64}


def test_metric_is_unchanged_and_usable_after_invalid_batch():
    metric = SemanticF1(SIMILARITY, "macro")
    metric(LOGITS >= 0, Y_TRUE)

    for add_batch in [metric, metric.update]:
        with pytest.raises(ValueError, match="`target` has length 100 but `preds` has length 1"):
            add_batch(Y_TRUE[:1], Y_TRUE)

    assert_allclose(metric.compute(), compute_expected_f1())
    _, axes = metric.plot()
    assert axes.get_ylim()[1] > 0
    metric.reset()
    # Three of the five labels occur and score 1. The other two score 0.
    assert metric([[0, 3], [2]], [[0, 3], [2]]) == pytest.approx(0.6)


@pytest.fixture
def class_label_dataset():
    """Return a dataset whose `ClassLabel` names are the labels of `SIMILARITY` in reverse."""
    class_label = datasets.ClassLabel(names=list("edcba"))
    features = datasets.Features({"label": class_label, "labels": datasets.List(class_label)})
    return datasets.Dataset.from_dict({"label": [0, 1], "labels": [[0, 1], [1, 0]]}, features)


@parametrize_named("similarity", {"matrix": SIMILARITY, "no matrix": None})
def test_class_label_ids_are_decoded_to_names(class_label_dataset, similarity):
    assert (
        sf.semantic_f1_score(
            class_label_dataset["label"], ["e", "d"], similarity, average="samples"
        )
        == 1
    )
    multilabel_dataset = class_label_dataset.select_columns("labels")
    assert sf.semantic_f1_score(multilabel_dataset, [["e", "d"]] * 2, similarity) == 1


def test_class_label_ids_support_binary_average(class_label_dataset):
    assert sf.semantic_f1_score(class_label_dataset["label"], [0, 1], average="binary") == 1


@parametrize_named("y_pred", {"ids": [0, 1], "one-hot": np.eye(5)[:2]})
def test_positional_predictions_require_similarity_in_class_label_order(
    class_label_dataset, y_pred
):
    y_true = class_label_dataset["label"]
    with pytest.raises(ValueError, match="ClassLabel names of `y_true`"):
        sf.semantic_f1_score(y_true, y_pred, SIMILARITY)
    reordered = sf.similarity.subset(SIMILARITY, class_label_dataset.features["label"].names)
    assert sf.semantic_f1_score(y_true, y_pred, reordered) == 1


def test_metric_synchronizes_state_across_two_processes(tmp_path):
    data_path = tmp_path / "samples.pt"
    torch.save((LOGITS, Y_TRUE), data_path)
    with socket.create_server(("127.0.0.1", 0)) as server:
        free_port = str(server.getsockname()[1])
    loopback_interface = "lo0" if sys.platform == "darwin" else "lo"
    environment = {"GLOO_SOCKET_IFNAME": loopback_interface, **os.environ}

    processes = [
        subprocess.Popen(
            [sys.executable, "-c", DISTRIBUTED_WORKER_SCRIPT, rank, free_port, data_path],
            stdout=subprocess.PIPE,
            env=environment,
        )
        for rank in ["0", "1"]
    ]
    outputs = [process.communicate(timeout=120)[0] for process in processes]

    scores = [float(output.split()[-1]) for output in outputs]
    assert_allclose(scores, compute_expected_f1())


@pytest.mark.parametrize("concat_batches", [False, True])
@pytest.mark.parametrize("output_hidden_states", [False, True])
def test_compute_metrics_in_transformers_trainer(tmp_path, concat_batches, output_hidden_states):
    torch.manual_seed(0)
    config = transformers.BertConfig(
        vocab_size=30,
        hidden_size=8,
        num_hidden_layers=1,
        num_attention_heads=1,
        intermediate_size=8,
        num_labels=5,
        output_hidden_states=output_hidden_states,
        initializer_range=1.0,
    )
    model = transformers.BertForSequenceClassification(config).eval()
    input_ids = torch.randint(30, (100, 4))
    dataset = datasets.Dataset.from_dict(
        {"input_ids": input_ids.tolist(), "labels": Y_TRUE.float().tolist()}
    )
    arguments = transformers.TrainingArguments(
        tmp_path, eval_do_concat_batches=concat_batches, use_cpu=True, report_to=[]
    )
    trainer = transformers.Trainer(
        model,
        arguments,
        eval_dataset=dataset,
        compute_metrics=sf.compute_metrics(SIMILARITY, "macro", threshold=0),
    )
    for _epoch in range(2):
        actual = trainer.evaluate()["eval_semantic_f1"]
        assert_allclose(actual, compute_expected_f1(logits=model(input_ids).logits))


@pytest.fixture
def shuffled_dataset():
    """Return 60 shuffled samples of `Y_TRUE` as one-hot columns, name lists and nested lists."""
    onehot_columns = {
        label: Y_TRUE[:, index].tolist() for index, label in enumerate(SIMILARITY.labels)
    }
    label_lists = [
        [label for label, is_set in zip(SIMILARITY.labels, indicators, strict=True) if is_set]
        for indicators in Y_TRUE.tolist()
    ]
    nested_lists = [{"names": labels} for labels in label_lists]
    dataset = datasets.Dataset.from_dict(
        {**onehot_columns, "names": label_lists, "nested": nested_lists}
    )
    return dataset.shuffle(seed=0).select(range(60))


def test_dataset_transform_is_applied_to_column(shuffled_dataset):
    transformed = shuffled_dataset.with_transform(
        lambda batch: {"names": [["a"]] * len(batch["names"])}
    )
    assert sf.semantic_f1_score(transformed["names"], ["a"] * 60, SIMILARITY) == 1


def test_dataset_is_read_through_arrow_without_iteration(shuffled_dataset, monkeypatch):
    label_lists = list(shuffled_dataset["names"])
    monkeypatch.setattr(datasets.Dataset, "__iter__", None)
    monkeypatch.setattr(datasets.Column, "__iter__", None)
    for y_true in [
        shuffled_dataset["names"],
        shuffled_dataset["nested"]["names"],
        shuffled_dataset.with_format("numpy")["names"],
        shuffled_dataset.select_columns(list(SIMILARITY.labels)),
    ]:
        assert sf.semantic_f1_score(y_true, label_lists, SIMILARITY, zero_division=1) == 1


@pytest.fixture(scope="module")
def goemotions_labels(data_directory):
    return (data_directory / "goemotions/labels.txt").read_text().split()


def load_minilm(n_layers):
    """Load the all-MiniLM sentence encoder with `n_layers` layers on the CPU."""
    return SentenceTransformer(f"sentence-transformers/all-MiniLM-L{n_layers}-v2", device="cpu")


def expand_label_variants(labels):
    """Return each label with its upper-case, title-case and space-prefixed variants."""
    return [
        variant
        for label in labels
        for variant in [label, label.upper(), label.title(), f" {label}"]
    ]


def test_from_encoder_scores_free_text_variants_and_unknown_labels(
    data_directory, goemotions_labels
):
    lines = (data_directory / "goemotions/llama_test.jsonl").read_text().splitlines()
    records = [json.loads(line) for line in lines]
    y_true = [record["gold"] for record in records]
    free_text = [record["free_text"] or [] for record in records]
    similarity = sf.similarity.from_encoder(load_minilm(6), goemotions_labels)

    def compute_f1(y_pred, average):
        return sf.semantic_f1_score(y_true, y_pred, similarity, average=average)

    title_cased = [[label.title() for label in labels] for labels in y_true]
    assert compute_f1(title_cased, "weighted") == 1

    with_unknown_label = [[*labels, "banana"] for labels in y_true]
    assert compute_f1(with_unknown_label, "macro") < 0.98

    with_variants = [expand_label_variants(labels) for labels in free_text]
    assert_allclose(compute_f1(with_variants, "micro"), compute_f1(free_text, "micro"), atol=1e-6)

    assert len(compute_f1(free_text, None)) == 28  # One score per GoEmotions class.


def test_from_encoder_fingerprint_depends_on_model_not_dtype_or_batch_size(goemotions_labels):
    model = load_minilm(6)
    fingerprint = sf.similarity.from_encoder(model, goemotions_labels).fingerprint

    same_model = sf.similarity.from_encoder(model.double().encode, goemotions_labels, batch_size=1)
    other_model = sf.similarity.from_encoder(load_minilm(12), goemotions_labels)

    assert same_model.fingerprint == fingerprint
    assert other_model.fingerprint != fingerprint


def test_macro_of_top_1_covers_the_classes_that_occur():
    target = torch.tensor([0, 1, 2, 0, 1, 2])
    metric = SemanticF1(num_labels=10, average="macro", top_k=1)
    assert metric(torch.eye(10)[target], target) == 1
    assert metric.compute() == 1


def test_default_average_of_class_indices_without_similarity_is_binary():
    target = torch.tensor([0] * 95 + [1] * 5)
    metric = SemanticF1(num_labels=2)
    assert metric(torch.zeros_like(target), target) == 0
    assert metric.compute() == 0
    with pytest.raises(ValueError, match=r"3 classes.*average='macro'"):
        SemanticF1(num_labels=3).update(target, target)


def test_metric_and_accumulator_work_under_torch_compile():
    metric = SemanticF1(SIMILARITY, "macro", threshold=0)
    accumulator = sf.Accumulator(SIMILARITY, zero_division=0)

    @torch.compile(backend="eager")
    def run_step(logits, y_true):
        scaled = 2 * logits
        metric(scaled, y_true)
        accumulator.update(sf.from_onehot(y_true), sf.from_scores(scaled, threshold=0))
        return metric.compute(), accumulator.score("macro")

    scores = [run_step(*batch) for batch in BATCHES]

    assert_allclose(scores[-1], [compute_expected_f1()] * 2)


def test_update_requires_from_ids_for_two_integer_tables():
    target = torch.tensor([[0, 1], [2, 3]])
    preds = target.flip(1)
    metric = SemanticF1(SIMILARITY, "micro")

    with pytest.raises(ValueError, match=r"one class per position.*from_ids"):
        metric.update(preds, target)
    assert metric(sf.from_ids(preds), sf.from_ids(target)) == 1


def make_persistent_metric(similarity, batches):
    """Return a metric that has scored `batches`, and whose state is in its `state_dict`."""
    metric = SemanticF1(similarity, "macro", threshold=0, label_weight=lambda label: 1.0)
    metric.persistent(True)
    for batch in batches:
        metric.update(*batch)
    return metric


def test_state_of_equal_metric_can_be_loaded_and_merged():
    metric = make_persistent_metric(SIMILARITY, [])

    metric.load_state_dict(make_persistent_metric(SIMILARITY, BATCHES[:2]).state_dict())
    metric.merge_state(make_persistent_metric(SIMILARITY, BATCHES[2:4]))
    metric.merge_state(make_persistent_metric(SIMILARITY, BATCHES[4:]).metric_state)

    assert_allclose(metric.compute(), compute_expected_f1())


def test_state_under_other_similarity_raises_and_changes_nothing():
    metric = make_persistent_metric(SIMILARITY, BATCHES)
    other = make_persistent_metric(sf.similarity.identity(list("abcde")), BATCHES[:1])

    with pytest.raises(ValueError, match="another `similarity`"):
        metric.merge_state(other)
    with pytest.raises(ValueError, match="another `similarity`"):
        metric.load_state_dict(other.state_dict())
    assert_allclose(metric.compute(), compute_expected_f1())


def test_class_label_column_of_iterable_dataset_keeps_its_names():
    features = datasets.Features({"label": datasets.ClassLabel(names=list("edcba"))})
    dataset = datasets.Dataset.from_dict({"label": [0, 1, 4]}, features).to_iterable_dataset()

    assert sf.semantic_f1_score(dataset["label"], list("eda"), SIMILARITY) == 1
    with pytest.raises(ValueError, match="not in the order of the labels"):
        sf.semantic_f1_score(dataset["label"], [0, 1, 4], SIMILARITY)
