"""What processes do together, with a thread standing for each."""

import dataclasses
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.io.staging import digest
from hilbert_tf.model import spelling
from hilbert_tf.runtime.replicas import Replicas
from hilbert_tf.training.config import TrainConfig
from hilbert_tf.training.defaults import resolve
from hilbert_tf.training.tiles.backends.tensorflow_devices import StrategyReplicas
from hilbert_tf.training.tiles.estimators import Dense
from hilbert_tf.training.word_vector import folding
from hilbert_tf.training.word_vector.recipe import WordVectorOptions

PROCESSES = 3


class Meeting:
    """Each thread brings an array, and leaves with everyone's."""

    def __init__(self):
        self._barrier = threading.Barrier(PROCESSES, timeout=10)
        self._brought = {}

    def __call__(self, place, array):
        self._brought[place] = np.array(array)
        self._barrier.wait()
        everyones = np.stack([self._brought[each] for each in range(PROCESSES)])
        self._barrier.wait()
        return everyones


@dataclasses.dataclass
class Threads(Replicas):
    meet: Meeting | None = None

    def add_up(self, table):
        table[:] = self.meet(self.process, table).sum(axis=0)


def in_each_process(work):
    with ThreadPoolExecutor(PROCESSES) as pool:
        return list(pool.map(work, range(PROCESSES)))


def test_processes_together_make_the_word_vectors_that_one_does(monkeypatch):
    monkeypatch.setattr(folding, "STRIP_CELLS", 5000)
    monkeypatch.setattr(spelling, "COLUMNS_AT_ONCE", 8)
    random = np.random.default_rng(0)
    stems = ["".join(random.choice(list("bdgkaeiou"), 6)) for _ in range(300)]
    words = [stem + ending for stem in stems for ending in ("ing", "ed", "ers")]
    counts = ht.count(random.choice(words, (1500, 12)).tolist(), subsample=0, order=False)
    of_stem = dict(zip(stems, random.normal(size=(300, 20)), strict=True))
    vectors = np.float32([of_stem[word[:6]] + random.normal(0, 0.3, 20) for word in counts.words])
    recipe = WordVectorOptions(subwords=True, subword_buckets=500)
    meet = Meeting()

    def made_by(process):
        replicas = Threads(count=PROCESSES, numbers=[process], meet=meet)
        return recipe.make({"vectors": vectors}, counts, False, cores=1, replicas=replicas)[0]

    expected, described = recipe.make({"vectors": vectors}, counts, False, cores=1)
    assert described["folding"] and described["spelling"]
    for found in in_each_process(made_by):
        for name in "word_vectors", "subword_vectors":
            np.testing.assert_allclose(found[name], expected[name], atol=0.01)


def test_a_trade_reaches_each_device_whatever_the_ranks_of_the_processes():
    rank_of = [2, 0, 1]
    meet = Meeting()

    class TwoDevices(StrategyReplicas):
        # Python 3.11 locks a cached property for all objects at once.
        _process_of_rank = property(StrategyReplicas._process_of_rank.func)

        def __init__(self, process):
            numbers = [2 * process, 2 * process + 1]
            Replicas.__init__(self, count=2 * PROCESSES, devices=["", ""], numbers=numbers)

        def _all_to_all(self, rows):
            rank = rank_of[self.process]
            return meet(rank, rows)[:, rank]

    def received_by(process):
        replicas = TwoDevices(process)
        messages = [[[sender, receiver] for receiver in range(6)] for sender in replicas.numbers]
        return replicas.traded(list(np.array(messages, np.int32)))

    received = np.concatenate(in_each_process(received_by))
    assert received.tolist() == [
        [[sender, receiver] for sender in range(6)] for receiver in range(6)
    ]


def run_of(counts, replicas, **options):
    run = resolve(TrainConfig.parse({"dim": 6, **options}, counts.options), counts)
    return dataclasses.replace(run, replicas=replicas)


def test_a_worker_with_other_options_is_told_so_before_any_other_exchange(chains):
    chiefs_run = run_of(chains["symmetric"], Replicas(count=2), tied=True)
    sent = []

    class Second(Replicas):
        def of_chief(self, array):
            sent.append(array)
            return np.array(list(bytes.fromhex(digest(chiefs_run.identity))))

    run = run_of(chains["symmetric"], Second(count=2, numbers=[1]), tied=True, seed=1)
    with pytest.raises(ht.HilbertError, match="other counts or options than the chief"):
        run.trainer.fit(run)
    assert len(sent) == 1


def test_among_four_replicas_a_words_own_pair_counts_for_a_quarter(chains, prepared, slopes):
    options = {"damping": 0, "context_smoothing": 1, "precision": "float32"}
    target, step, weights = prepared(chains["right"], **options)
    run = run_of(chains["right"], Replicas(count=4), **options)
    tile = Dense(target, 30, [0])(0)
    whole = slopes(step, weights, [tile])["focal_bias"]
    shared = slopes(run.trainer.prepare(run).step, weights, [tile])["focal_bias"]
    joint = chains["right"].matrix().toarray() / chains["right"].total
    psi = np.sum(weights["covectors"] * weights["vectors"], axis=1)
    psi += weights["context_bias"] + weights["focal_bias"]
    own = joint.size * (joint.sum(axis=1) * joint.sum(axis=0) * np.exp(psi) - joint.diagonal())
    np.testing.assert_allclose(whole - shared, 0.75 * own, atol=1e-3)
