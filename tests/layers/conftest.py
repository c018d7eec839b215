import numpy as np
import pytest

from hilbert_tf.arrays import quantised
from hilbert_tf.model.scores import SCORES
from hilbert_tf.model.stored import new_model
from hilbert_tf.order.blanks import USUAL_WEIGHTS
from hilbert_tf.order.part import Order

WORDS = ["girl", "eat", "ripe", "dog", "milk", "cold", "water", "apple", "cold milk"]
RELATIONS = ["amod", "dobj", "nsubj"]
SIZES = {"word": len(WORDS), "context": len(WORDS), "relation": len(RELATIONS), "dim": 6}


@pytest.fixture(scope="session")
def models():
    """A model of random tables for each score, one with subwords and one with word order."""
    random, table = np.random.default_rng(0), (len(WORDS), 6)

    def make(name, **arrays):
        if name in SCORES:
            score = SCORES[name]()
            weights = {w.name: random.normal(0, 0.5, w.shape(SIZES)) for w in score.weights}
            arrays |= score.arrays(weights)
        relations = RELATIONS if name == "typed" else []
        prior = np.full((len(relations) or 1, len(WORDS)), -np.log(len(WORDS)))
        plain = dict.fromkeys(["context_bias", "focal_bias"], np.zeros(len(WORDS)))
        plain |= {"context_log_prior": prior, "focal_log_prior": prior}
        plain |= {"word_centre": random.normal(size=6) * (name in SCORES)}
        metadata = {
            "counts": {"lowercase": True, "context": "right"},
            "training": {"model": name, "energy": "kl"},
            "word_vector": {},
        }
        return new_model(WORDS, plain | arrays, metadata, relations)

    gaussians = ["vectors", "covectors", "variances", "context_variances"]
    spelt = {name: random.normal(size=table) for name in ("word_vectors", "subword_vectors")}
    return {name: make(name) for name in SCORES} | {
        "gaussian": make("gaussian", **{name: random.uniform(0.5, 2, table) for name in gaussians}),
        "poincare": make("poincare", vectors=random.uniform(-0.3, 0.3, table)),
        "subwords": make("dual", **spelt),
        "order": make("dual").with_part(random_order(random)),
    }


def random_order(random):
    """Each later code has a correction with the first word and with the third."""
    codes = 2 + len(WORDS)
    sides = {}
    for side in "later", "earlier":
        sides[side], sides[f"{side}_scales"] = quantised(random.normal(0, 0.5, (codes, 4)))
        sides[f"{side}_bias"] = np.float32(random.normal(0, 0.5, (2, codes)))
    return Order(
        **sides,
        maps=np.float32(random.normal(0, 0.5, (2, 4, 4))),
        log_prior=np.full(codes, -np.log(codes), np.float32),
        pair_starts=2 * (np.arange(codes + 1) + [[0], [codes]]),
        pair_partners=np.tile([2, 4], 2 * codes),
        pair_corrections=np.float16(random.normal(size=4 * codes)),
        weights=USUAL_WEIGHTS,
    )
