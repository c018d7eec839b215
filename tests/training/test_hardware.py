"""Which device trains, and what it must hold. The GPUs here are mocks: the processor works."""

import logging
import shutil
import types

import numpy as np
import pytest
import tensorflow as tf
from tensorflow.python.client import device_lib

import hilbert_tf as ht
from hilbert_tf.bilm.fitting import Predictor
from hilbert_tf.layers import tensorflow_adapter
from hilbert_tf.training.config import TrainConfig
from hilbert_tf.training.defaults import resolve
from hilbert_tf.training.memory_check import MemoryBudget
from hilbert_tf.training.tiles import trainer
from hilbert_tf.training.tiles.backends import on_tensorflow, tensorflow_devices

QUICK = {"dim": 4, "steps": 2, "spelling": 0, "precision": "float32"}


@pytest.fixture
def cards(monkeypatch):
    """Gives TensorFlow cards with so many bytes each, of which the program has hidden some."""

    def install(*memory, hidden=()):
        def listing(session_config=None):
            assert session_config is not None or not hidden, "it opened a hidden card"
            return [
                types.SimpleNamespace(name=f"/device:GPU:{n}", device_type="GPU", memory_limit=size)
                for n, size in enumerate(memory)
            ]

        physical = tf.config.list_physical_devices
        every_card = ["card"] * (len(memory) + len(hidden))
        monkeypatch.setattr(
            tf.config,
            "list_physical_devices",
            lambda kind=None: every_card if kind == "GPU" else physical(kind),
        )
        monkeypatch.setattr(tf.config, "get_visible_devices", lambda kind: ["card"] * len(memory))
        details = {"device_name": "Card X"}
        monkeypatch.setattr(tf.config.experimental, "get_device_details", lambda card: details)
        monkeypatch.setattr(device_lib, "list_local_devices", listing)

    return install


def chosen(counts, **options):
    config = TrainConfig.parse(options, counts.options)
    run = resolve(config, counts)
    MemoryBudget(config, saves=False).check(run)
    return run.trainer.feed, run.trainer.tile_size


@pytest.mark.parametrize(
    ("visible", "hidden", "options", "expected"),
    [
        ([], [], {}, ("host", 1000)),
        ([10**9], [], {}, ("device", 2000)),
        ([10**9], [], {"estimator": "dense"}, ("host", 2000)),
        ([], [10**9], {}, ("host", 1000)),
        ([10**9], [100], {}, ("device", 2000)),
        ([0], [], {}, ("host", 2000)),  # Apple's shares the host's memory
    ],
)
def test_defaults_follow_the_visible_cards(story_counts, cards, visible, hidden, options, expected):
    cards(*visible, hidden=hidden)
    assert chosen(story_counts, **options) == expected


def test_a_strategy_of_processors_leaves_the_card_alone(story_counts, cards):
    cards(10**9)
    strategy = tf.distribute.MirroredStrategy(["CPU:0"])
    run = resolve(TrainConfig.parse({}, story_counts.options), story_counts, strategy=strategy)
    assert (run.trainer.feed, run.replicas.accelerator) == ("host", None)


def test_the_card_and_the_host_are_each_checked_against_their_own(story_counts, cards, monkeypatch):
    monkeypatch.setattr(trainer, "resident_bytes", lambda counts: 6e9)
    cards(10**10)
    assert chosen(story_counts, memory="2G") == ("device", 2000)
    cards(5 * 10**9)
    assert chosen(story_counts) == ("host", 2000)
    with pytest.raises(ht.HilbertError, match=r"6\.0G on Card X, which has 5\.0G.*--feed=host"):
        chosen(story_counts, feed="device")
    cards()
    with pytest.raises(ht.HilbertError, match="--memory allows.*--feed=host"):
        chosen(story_counts, feed="device", memory="2G")


def test_tables_that_the_card_cannot_hold_are_refused(story_counts, cards):
    cards(100_000)
    with pytest.raises(ht.HilbertError, match="on Card X.*Lower --dim"):
        ht.train(story_counts, dim=4096, steps=1)


@pytest.mark.parametrize(
    ("visible", "hidden", "has_driver", "variable", "level", "words"),
    [
        ([10**9], [], True, None, logging.INFO, "on Card X."),
        ([], [10**9], True, None, logging.INFO, "this program has hidden its GPUs"),
        ([], [], False, None, logging.INFO, "on the processor, since TensorFlow finds no GPU"),
        ([], [], True, "-1", logging.INFO, "CUDA_VISIBLE_DEVICES hides"),
        ([], [], True, None, logging.WARNING, 'pip install "hilbert-tf[gpu]"'),
    ],
)
def test_one_line_names_the_device_and_the_reason(
    cards, monkeypatch, caplog, visible, hidden, has_driver, variable, level, words
):
    cards(*visible, hidden=hidden)
    monkeypatch.setattr(shutil, "which", lambda name: name if has_driver else None)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    if variable:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", variable)
    caplog.set_level(logging.INFO, "hilbert_tf")
    on_tensorflow.replicas_of(None).hardware.announce()
    (record,) = caplog.records
    assert (record.levelno, words in record.getMessage()) == (level, True)


def test_a_device_without_xla_trains_the_same_model(story_counts, cards, monkeypatch, caplog):
    expected = ht.train(story_counts, **QUICK)
    function = tf.function

    def as_on_metal(*arguments, jit_compile=None, **options):
        def fail(*inputs):
            raise tf.errors.NotFoundError(None, None, "could not find registered platform")

        return fail if jit_compile else function(*arguments, **options)

    cards(0)
    monkeypatch.setattr(tf, "function", as_on_metal)
    monkeypatch.setattr(on_tensorflow, "FEWEST_FUSED_CELLS", 0)
    monkeypatch.setattr(tensorflow_devices, "has_xla", tensorflow_devices.has_xla.__wrapped__)
    caplog.set_level(logging.INFO, "hilbert_tf")
    np.testing.assert_allclose(ht.train(story_counts, **QUICK).vectors, expected.vectors, atol=1e-6)
    assert "on Card X, without XLA" in caplog.text


@pytest.mark.parametrize("has_xla", [True, False])
def test_beside_a_card_the_lstms_are_compiled(story, cards, monkeypatch, has_xla):
    """Keras turns XLA off again if any layer says that it cannot be compiled."""

    def first_step(network, batch):
        assert network.jit_compile is has_xla
        if has_xla:
            assert np.isfinite(train_on_batch(network, batch))
        raise StopIteration

    train_on_batch = Predictor.train_on_batch
    cards(0)
    monkeypatch.setattr(tensorflow_devices, "has_xla", lambda: has_xla)
    monkeypatch.setattr(tensorflow_adapter, "compiles_unasked", lambda: True)
    monkeypatch.setattr(Predictor, "train_on_batch", first_step)
    with pytest.raises(StopIteration):
        ht.train(story, model="bilm", lstm_layers=1, **QUICK)
