"""What processes do together, with a thread standing for each."""

import dataclasses
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np

import hilbert_tf as ht
from hilbert_tf.model import spelling
from hilbert_tf.runtime.replicas import Replicas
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


def in_each_process(work):
    with ThreadPoolExecutor(PROCESSES) as pool:
        return list(pool.map(work, range(PROCESSES)))


def test_a_team_makes_the_word_vectors_that_one_process_does(monkeypatch):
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

    class Team(Replicas):
        def add_up(self, table):
            table[:] = meet(self.process, table).sum(axis=0)

    def made_by(process):
        team = Team(count=PROCESSES, numbers=[process])
        return recipe.make({"vectors": vectors}, counts, False, cores=1, team=team)[0]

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


def test_a_words_own_pair_counts_for_its_share(chains, prepared, slopes):
    target, step, weights = prepared(chains["right"], damping=0, context_smoothing=1)
    tile = Dense(target, 30, [0])(0)
    whole = slopes(step, weights, [tile])["focal_bias"]
    shared = slopes(dataclasses.replace(step, own_share=0.25), weights, [tile])["focal_bias"]
    joint = chains["right"].matrix().toarray() / chains["right"].total
    psi = np.sum(weights["covectors"] * weights["vectors"], axis=1)
    psi += weights["context_bias"] + weights["focal_bias"]
    own = joint.size * (joint.sum(axis=1) * joint.sum(axis=0) * np.exp(psi) - joint.diagonal())
    np.testing.assert_allclose(whole - shared, 0.75 * own, atol=1e-3)
