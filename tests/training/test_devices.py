"""The path that a GPU takes, run on a processor; and JAX beside TensorFlow."""

import numpy as np
import pytest
import tensorflow as tf

import hilbert_tf as ht
from hilbert_tf.training.target import Target
from hilbert_tf.training.tiles.backends import on_tensorflow
from hilbert_tf.training.tiles.estimators import Balanced
from hilbert_tf.training.tiles.resident import ResidentTiles, Ticket
from hilbert_tf.training.tiles.tile import Draw

OPTIONS = {"dim": 12, "steps": 60, "tile_size": 16, "precision": "float32"}
ON_JAX = f"""
import os, sys
os.environ["KERAS_BACKEND"] = "jax"
sys.modules.update(dict.fromkeys(["tensorflow", "spacy", "numba", "llvmlite"]))  # not importable
import hilbert_tf as ht
from hilbert_tf.pipelines.main import main
ht.train("typed", **{OPTIONS}).save("typed-model")
ht.train("counts", feed="device", dim=64, tile_size=15, steps=2000).save("resident")
flags = [f"--{{name}}={{value}}" for name, value in {OPTIONS}.items()]
main(["train", "--counts=counts", "--output=model", *flags])
print(ht.load("model"))
"""


def misfit(model, counts):
    pmi = [[counts.pmi(context, focal) for focal in counts.words] for context in counts.words]
    psi = [model.score(context, counts.words) for context in counts.words]
    return np.sqrt(np.mean(np.subtract(psi, pmi) ** 2))


@pytest.mark.parametrize("context", ["symmetric", "labelled", "typed"])
def test_the_device_draws_words_by_their_chances_and_cuts_their_counts(varied_corpus, context):
    counts = ht.count(varied_corpus, context=context, vocab_size=60, min_count=2)
    target, slice = Target.of(counts, 1.33), len(counts.shards) // 2
    hosts = [Balanced(target, 16, [0], k) for k in range(len(counts.shards))]
    tiles = ResidentTiles(counts, 16, 0, on_tensorflow)
    data = tiles.with_urns(tiles.cells(), hosts)
    tile_at = tf.function(tiles.__call__, autograph=False, jit_compile=True)
    table = counts.matrix(*counts.relations[slice : slice + 1]).toarray() * counts.denominator
    times = [np.zeros(size) for size in table.shape]
    samplers = hosts[slice].row_sampler, hosts[slice].column_sampler
    for turn in range(800):
        ticket = Ticket(tf.constant(slice), tf.constant(turn), tf.constant(0.0))
        tile = tf.nest.map_structure(np.asarray, tile_at(data, ticket))
        ids = [side.ids for side in tile[:2]]
        assert len(set(ids[0])) == len(set(ids[1])) == 16
        np.testing.assert_array_equal(tile.counts, table[np.ix_(*ids)])
        for side in 0, 1:
            times[side][ids[side]] += 1 / 800
    for found, sampler in zip(times, samplers, strict=True):
        np.testing.assert_allclose(found, sampler.chances, atol=0.04)
    draws = [Draw(ids[side], samplers[side].factors[ids[side]]) for side in (0, 1)]
    on_host = hosts[slice].exact_tile(*draws)
    tf.nest.map_structure(np.testing.assert_array_equal, tile, on_host)


def test_tiles_cut_on_the_device_bring_psi_close_to_pmi(chains):
    model = ht.train(counts := chains["symmetric"], feed="device", dim=64, tile_size=15, steps=2000)
    assert misfit(model, counts) < 0.1


def test_jax_alone_trains_the_model_that_tensorflow_does(chains, treebank, python, hilbert):
    chains["symmetric"].save("counts")
    ht.count(treebank, context="typed").save("typed")
    assert "--format=savedmodel" in python("-c", ON_JAX).stderr
    for counts, folder in ("counts", "model"), ("typed", "typed-model"):
        found, expected = ht.load(folder), ht.train(counts, **OPTIONS)
        np.testing.assert_allclose(found.vectors, expected.vectors, atol=2e-3)
        np.testing.assert_allclose(found.word_vectors, expected.word_vectors, atol=2e-3)
    assert misfit(ht.load("resident"), chains["symmetric"]) < 0.1
    assert hilbert("export", "--model_dir=model", "--format=savedmodel")[0] == 0
    served = tf.saved_model.load("model")
    found = served.signatures["score"](context=tf.constant(["w1"]), focal=tf.constant(["w2"]))
    assert float(found["score"][0]) == pytest.approx(ht.load("model").score("w1", "w2"), abs=1e-5)
