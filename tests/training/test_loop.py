import gc

import numpy as np
import tensorflow as tf

from hilbert_tf.training import trainer
from hilbert_tf.training.tiles import feed
from hilbert_tf.training.tiles.estimators import estimator_for
from hilbert_tf.training.tiles.loop import Learner
from hilbert_tf.training.tiles.tile_trainer import new_score, tile_target


def test_a_step_that_feeds_itself_takes_the_tiles_in_order_and_survives_a_collection(story_counts):
    plan = trainer.plan(story_counts, dim=4, estimator="balanced", tile_size=8)
    target, rate = tile_target(plan), tf.constant(0.1)
    estimator = estimator_for(target, plan.recipe, 9)
    fed, by_hand = (
        Learner([new_score(plan, target)], target, plan.recipe, plan.replicas) for _ in range(2)
    )
    step = fed.fed_by([feed.tile_dataset(estimator, range(9))])
    gc.collect()
    for number in range(9):
        step(rate)
        by_hand.update([feed.as_tensors(estimator(number))], rate)
    for found, expected in zip(fed.states[0], by_hand.states[0], strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-5)
