import itertools
import types

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hilbert_tf.model.scores.score import Weight
from hilbert_tf.runtime.replicas import Replicas
from hilbert_tf.training.tiles.shares import Held, Shares

NUMPY = types.SimpleNamespace(
    take=lambda table, ids: table[ids], put=lambda table, rows, ids: table.__setitem__(ids, rows)
)
TABLE, SHARED = Weight("vectors", ("word", "dim")), Weight("map", ("dim", "dim"))


def shares_of(count, words):
    replicas = Replicas(count=count, devices=[""] * count, numbers=range(count))
    return Shares(replicas, {"word": words}, False, 0, NUMPY)


@given(st.integers(2, 5), st.integers(1, 23))
def test_rows_follow_their_words_and_each_is_held_once(count, words):
    shares, whole = shares_of(count, words), np.arange(2.0 * words).reshape(words, 2)
    table = shares.split(TABLE, whole, 0)
    thirds = np.float32(whole[:, 0] / 3)  # which float16 would round
    exact = shares.split(TABLE, thirds, 0)
    for round in 1, 2, 3:
        shares.exchange([Held(TABLE, "values", table), Held(TABLE, "updates", exact)], round)
        held = shares.words("word", round).ravel()
        assert sorted(held) == list(range(count * -(-words // count)))
        np.testing.assert_array_equal(
            np.concatenate(table)[held < words], whole[held[held < words]]
        )
        np.testing.assert_array_equal(shares.collect(Held(TABLE, "values", table), round), whole)
        np.testing.assert_array_equal(shares.collect(Held(TABLE, "updates", exact), round), thirds)


def test_a_weight_that_all_share_gets_the_mean():
    table = [np.eye(2), 3 * np.eye(2)]
    shares_of(2, 4).exchange([Held(SHARED, "values", table)], 1)
    np.testing.assert_array_equal(table, [2 * np.eye(2)] * 2)


def test_any_two_words_meet_in_one_round_of_three_among_three_replicas():
    shares, met = shares_of(3, 30), np.zeros((30, 30))
    for round, number in itertools.product(range(900), range(3)):
        words = shares.words("word", round)[number]
        met[np.ix_(words, words)] += 1 / 900
    np.testing.assert_allclose(met[~np.eye(30, dtype=bool)], 9 / 29, atol=0.08)
