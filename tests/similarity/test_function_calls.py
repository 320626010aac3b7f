"""`from_function` makes few calls, makes them concurrently, and loses no result."""

import shelve
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import semantic_f1_score as sf
from semantic_f1_score.similarity import from_function

TIMEOUT_SECONDS = 20
Y_TRUE = [[f"true {index}"] for index in range(16)]
Y_PRED = [[f"pred {index}"] for index in range(16)]


class Judge:
    """A similarity function that records its calls."""

    def __init__(self):
        self.calls = []

    def __call__(self, true, pred):
        self.calls.append((true, pred))
        return 0.5


class SingleThreadMapping(dict):
    """A mapping that fails in any thread but the one that created it, as SQLite does."""

    def __init__(self):
        self.thread = threading.current_thread()

    def get(self, key):
        assert threading.current_thread() is self.thread
        return super().get(key)

    def __setitem__(self, key, value):
        assert threading.current_thread() is self.thread
        super().__setitem__(key, value)


@pytest.mark.parametrize("matching", ["best", "one-to-one"])
def test_perfect_sample_needs_no_call(matching):
    judge = Judge()
    sample = [list("abcdefghij")]

    evaluation = sf.evaluate(sample, sample, from_function(judge), matching=matching)
    evaluation.report()
    evaluation.worst_rows()

    assert evaluation.score() == 1
    assert judge.calls == []


def test_only_pairs_with_an_unmatched_label_are_requested():
    judge = Judge()

    sf.semantic_f1_score([list("abx")], [list("aby")], from_function(judge))

    assert set(map("".join, judge.calls)) == {"xa", "xb", "xy", "ay", "by"}


label_sets = st.sets(st.sampled_from("abcde"))


@given(
    samples=st.lists(st.tuples(label_sets, label_sets), min_size=1, max_size=5),
    seed=st.integers(0, 100),
    matching=st.sampled_from(["best", "one-to-one"]),
    permutes_rows=st.booleans(),
)
def test_skipped_pairs_change_no_score(samples, seed, matching, permutes_rows):
    labels = list("abcde")
    values = np.random.default_rng(seed).random((5, 5))
    np.fill_diagonal(values, 1)
    matrix = sf.Similarity(values, labels, symmetric=False)
    function = from_function(lambda *pair: values[tuple(map(labels.index, pair))], labels)
    if permutes_rows:
        matrix = sf.similarity.permute_rows(matrix, rng=seed)
        function = sf.similarity.permute_rows(function, rng=seed)

    expected, actual = (
        sf.evaluate(*zip(*samples, strict=True), similarity, matching=matching, zero_division=0)
        for similarity in (matrix, function)
    )

    np.testing.assert_allclose(actual.rows()["f1"], expected.rows()["f1"])
    np.testing.assert_allclose(
        actual.partial_credit().to_numpy(), expected.partial_credit().to_numpy()
    )


@pytest.mark.parametrize("batched", [False, True])
def test_workers_call_concurrently_and_never_use_the_cache(batched):
    barrier = threading.Barrier(8, timeout=TIMEOUT_SECONDS)
    cache = SingleThreadMapping()

    def wait_for_all_workers(true, pred):
        barrier.wait()
        return [0.5] * len(true) if batched else 0.5

    similarity = from_function(
        wait_for_all_workers, batched=batched, batch_size=2, max_workers=8, cache=cache, name="a"
    )

    assert sf.semantic_f1_score(Y_TRUE, Y_PRED, similarity) == 0.5
    assert len(cache) == 16


def test_threads_of_the_caller_call_concurrently():
    barrier = threading.Barrier(8, timeout=TIMEOUT_SECONDS)
    similarity = from_function(lambda true, pred: barrier.wait() * 0 + 0.5)

    with ThreadPoolExecutor(8) as executor:
        scores = executor.map(
            lambda true, pred: sf.semantic_f1_score([true], [pred], similarity), Y_TRUE, Y_PRED
        )

    assert list(scores) == [0.5] * 16


@pytest.mark.parametrize("max_workers", [1, 3])
def test_pair_in_flight_is_requested_once_or_again_after_an_error(max_workers):
    calls = []
    failures = [ConnectionError()]

    def fail_once(true, pred):
        calls.append(true)
        threading.Event().wait(0.002)
        if true == "true 3" and failures:
            raise failures.pop()
        return 0.5

    similarity = from_function(fail_once, max_workers=max_workers)
    with ThreadPoolExecutor(6) as executor:
        futures = [
            executor.submit(sf.semantic_f1_score, Y_TRUE, Y_PRED, similarity) for _ in range(6)
        ]

    assert [future.result() for future in futures if not future.exception()] == [0.5] * 5
    assert Counter(calls) == Counter(["true 3", *(label for (label,) in Y_TRUE)])


@pytest.mark.parametrize("max_workers", [1, 4])
@pytest.mark.parametrize("error_type", [ConnectionError, KeyboardInterrupt])
def test_results_survive_a_later_error(max_workers, error_type):
    judge = Judge()
    cache = {}

    def fail_on_one_pair(true, pred):
        if true == "true 3":
            raise error_type
        return judge(true, pred)

    failing = from_function(fail_on_one_pair, max_workers=max_workers, cache=cache, name="a")
    with pytest.raises(error_type):
        sf.semantic_f1_score(Y_TRUE, Y_PRED, failing)
    assert len(cache) == len(judge.calls) > 0

    assert sf.semantic_f1_score(Y_TRUE, Y_PRED, from_function(judge, cache=cache, name="a")) == 0.5
    assert len(judge.calls) == 16


def test_second_process_makes_no_call(tmp_path):
    path = str(tmp_path / "verdicts")
    with shelve.open(path) as cache:
        similarity = from_function(Judge(), cache=cache, name="a")
        sf.semantic_f1_score([[{"x": {"p", "q", "r"}, "y": 1}]], [["b"]], similarity)
    script = f"""
import shelve, semantic_f1_score as sf
with shelve.open({path!r}) as cache:
    similarity = sf.similarity.from_function(lambda *_: 1 / 0, cache=cache, name="a")
    print(sf.semantic_f1_score([[dict(y=1.0, x=set("rqp"))]], [["b"]], similarity))
"""

    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "0.5"


def test_cache_key_is_stable():
    cache = {}

    similarity = from_function(Judge(), cache=cache, name="judge")
    sf.semantic_f1_score([[{"b": [1, 0.5], "a": "é"}]], [["x"]], similarity)

    assert cache == {"judge:e5c83004dec6af766a9b0d2d54f3c28e70e70d29ebeb3debb24dbe80a29e922f": 0.5}


def test_cache_separates_names_and_directions():
    cache = {}
    judge = Judge()

    for name in "a", "b", "a":
        similarity = from_function(judge, cache=cache, name=name)
        sf.semantic_f1_score([["x"], ["y"]], [["y"], ["x"]], similarity)

    assert len(judge.calls) == len(cache) == 4


def test_invalid_result_is_not_stored():
    cache = {}

    with pytest.raises(ValueError, match="is 7, but a similarity"):
        sf.semantic_f1_score(Y_TRUE, Y_PRED, from_function(lambda *_: 7, cache=cache, name="a"))

    assert cache == {}


def test_label_without_a_stable_key_raises_before_any_call():
    judge = Judge()

    with pytest.raises(TypeError, match="no stable key"):
        sf.semantic_f1_score([[object()]], [["a"]], from_function(judge, cache={}, name="a"))

    assert judge.calls == []


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cache": {}}, "`cache` requires `name`"),
        ({"cache": "verdicts.db", "name": "a"}, "mutable mapping"),
        ({"max_workers": 0}, "max_workers"),
        ({"class_key": "type"}, "class_key"),
    ],
)
def test_invalid_options_raise(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        from_function(Judge(), **options)


def test_invalid_result_raises_in_its_update_and_the_accumulator_stays_usable():
    accumulator = sf.Accumulator(from_function(lambda true, pred: "?" if pred == "bad" else 0.5))
    accumulator.update([["a"]], [["b"]])

    with pytest.raises(ValueError, match=r"f\('a', 'bad'\)"):
        accumulator.update([["a"]], [["bad"]])
    accumulator.update([["a"]], [["a"]])

    assert accumulator.score() == 0.75


def test_baselines_are_off_by_default_and_the_report_names_the_keyword():
    judge = Judge()
    evaluation = sf.evaluate(Y_TRUE, Y_PRED, from_function(judge))

    report = evaluation.report()

    assert len(judge.calls) == 16
    assert "baselines=True" in str(report)
    assert evaluation.report(baselines=True).averages["constant_f1"] == pytest.approx([17 / 32] * 2)


@pytest.mark.parametrize("by", [None, list("xy") * 8])
def test_leaderboard_has_baselines_on_request(by):
    arguments = Y_TRUE, {"a": Y_PRED, "b": Y_TRUE}, from_function(Judge())

    default = sf.leaderboard(*arguments, by=by)
    requested = sf.leaderboard(*arguments, by=by, baselines=True)

    assert "baselines=True" in str(default)
    assert requested.to_dict().keys() - default.to_dict().keys() == {
        "shuffled_f1",
        "all_f1",
        "constant_f1",
    }
