import dataclasses
import os
import sys
import threading
import time
import traceback

import numpy as np
import pytest

import hilbert_tf as ht

WORDS = [f"w{number}" for number in range(30)]


def chain_counts(context):
    """A Markov chain over unequally frequent words, long enough that every pair occurs."""
    random = np.random.default_rng(0)
    odds = np.exp(random.normal(0, 0.8, (30, 30))) / np.sqrt(np.arange(1, 31))
    thresholds = np.cumsum(odds / odds.sum(axis=1, keepdims=True), axis=1)[:, :-1]
    lines = np.zeros((1000, 200), int)
    for at in range(1, 200):
        lines[:, at] = (thresholds[lines[:, at - 1]] < random.random((1000, 1))).sum(axis=1)
    return ht.count(np.array(WORDS)[lines].tolist(), context=context, window=1, subsample=0)


@pytest.fixture(scope="session")
def chains():
    return {context: chain_counts(context) for context in ("right", "symmetric")}


@pytest.fixture(scope="session")
def interrupt():
    """Sends this process a signal from within a run, and waits until the run has noticed."""
    from hilbert_tf.training.checkpoint import Checkpoints

    def send(number):
        (running,) = [
            frame.f_locals["self"]
            for frame in frames_of_main_thread()
            if frame.f_code is Checkpoints.guard.__code__
        ]
        os.kill(os.getpid(), number)
        while not running.is_due:
            time.sleep(0.01)

    return send


def frames_of_main_thread():
    innermost = sys._current_frames()[threading.main_thread().ident]
    return [frame for frame, _ in traceback.walk_stack(innermost)]


class Descent:
    """Plain gradient descent, in place of Adam."""

    def update(self, rows, gradient, rate):
        is_one_a_row = len(rate.shape) == 1 < len(gradient.shape)
        rates = rate[:, None] if is_one_a_row else rate
        return rows._replace(values=rows.values - rates * gradient)


@pytest.fixture(scope="session")
def slopes():
    """The gradient that a step follows, for each weight, summed over some tiles."""
    import tensorflow as tf

    from hilbert_tf.training.tiles.optimiser import RowAdam

    def summed(step, weights, tiles):
        step = dataclasses.replace(step, optimiser=Descent(), penalty=0.0)
        state = {
            name: RowAdam(0).init(np.float32(values)).map(tf.constant)
            for name, values in weights.items()
        }
        found = {name: np.zeros(values.shape) for name, values in weights.items()}
        for tile in tiles:
            moved = step(state, step.backend.as_tensors(tile._replace(rate=np.float32(1))))
            for weight in (weight for weight in step.score.weights if weight.rate):
                change = state[weight.name].values - moved[weight.name].values
                found[weight.name] += change / weight.rate
        return found

    return summed


@pytest.fixture(scope="session")
def prepared():
    """The target and the step of a run, with random weights."""
    from hilbert_tf.training.config import TrainConfig
    from hilbert_tf.training.defaults import resolve

    def prepare(counts, **options):
        options = {"precision": "float32", "dim": 6, **options}
        run = resolve(TrainConfig.parse(options, counts.options), counts)
        target, step, starts = run.trainer.prepare(run)
        sizes = {"context": len(counts.contexts), "word": len(counts.words), "dim": run.dim}
        sizes["relation"], random = len(counts.shards), np.random.default_rng(0)
        weights = {w.name: random.normal(0, 0.4, w.shape(sizes)) for w in step.score.weights}
        return target, step, weights | starts

    return prepare
