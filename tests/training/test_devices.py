"""What can be checked of the GPU path without one."""

import tensorflow as tf
from tensorflow.python.framework import kernels

from hilbert_tf.training import hardware, recipe, trainer
from hilbert_tf.training.tiles import feed
from hilbert_tf.training.tiles.estimators import estimator_for
from hilbert_tf.training.tiles.loop import Learner
from hilbert_tf.training.tiles.tile_trainer import new_score, tile_target


def test_the_tile_and_the_precision_follow_the_device(story_counts, monkeypatch):
    for module in hardware, recipe:
        monkeypatch.setattr(module, "has_gpu", lambda: True)
    chosen = trainer.plan(story_counts).recipe
    assert (chosen.tile_size, chosen.precision) == (2000, "float32")


def test_no_operation_of_the_step_is_tied_to_the_host(story_counts):
    plan = trainer.plan(story_counts, dim=4)
    target = tile_target(plan)
    learner = Learner([new_score(plan, target)], target, plan.recipe, plan.replicas)
    tile = feed.as_tensors(estimator_for(target, plan.recipe, 1)(0))
    operations = learner.update.get_concrete_function(
        [tile], tf.constant(0.1)
    ).graph.get_operations()
    assert not any(operation.device for operation in operations)

    def devices(name):
        return {kernel.device_type for kernel in kernels.get_registered_kernels_for_op(name).kernel}

    names = {operation.type for operation in operations}
    assert "MatMul" in names
    assert not {name for name in names if "PyFunc" in name}
    if tf.test.is_built_with_cuda():
        assert not [name for name in names if not devices(name) & {"GPU", "DEFAULT"}]
