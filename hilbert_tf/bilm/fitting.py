"""Fitting a forward and a backward language model over a trained model. This imports Keras.

With h the readout of a direction's last LSTM, the next word is i with a probability in proportion
to frequency_i * exp(covector_i . h + context_bias_i). So h is a focal vector, of a whole history.
"""

import math
from typing import Any

import keras
import numpy as np
from keras import ops

from hilbert_tf.bilm.part import LanguageModel
from hilbert_tf.bilm.pieces import Pieces
from hilbert_tf.layers import ContextualEmbedding, DualEmbedding
from hilbert_tf.layers.word_layer import FIRST_WORD_ID, PADDING_ID, Tensor
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.training.checkpoint import Checkpoints, Progress
from hilbert_tf.training.method import diverged
from hilbert_tf.training.run import Run

LEARNING_RATE, WARM_UP_SHARE = 6e-3, 0.03
NOISE_WORDS, NOISE_POWER = 384, 0.75
RIDGE = 1e-3


class Predictor(keras.Model):
    """Its loss is that of picking the true word from among noise words (Ma and Collins 2018)."""

    def __init__(self, model: Embeddings, size: int, depth: int, seed: int) -> None:
        super().__init__()
        words = DualEmbedding.from_pretrained(model, subword_buckets=0)
        self.encoder = ContextualEmbedding(words, size, depth, mixed=False)
        self.encoder.build()
        random = np.random.default_rng(seed)
        for lstm in self.encoder.lstms:  # Keras's own start would follow its global seed
            for kernel in lstm.cell.kernel, lstm.cell.recurrent_kernel:
                kernel.assign(random.normal(0, np.sqrt(2 / sum(kernel.shape)), kernel.shape))
        times = np.maximum(model.frequencies, 1).astype(np.float64)
        self._chances = chances = times**NOISE_POWER / np.sum(times**NOISE_POWER)
        # Readouts are learnt against whitened covectors, or a few axes would take all the steps.
        centred = model.covectors - np.float32(chances) @ model.covectors
        variances, axes = np.linalg.eigh(centred.T * np.float32(chances) @ centred)
        variances = model.dim**0.5 * (variances + RIDGE * variances[-1] + 1e-12)
        self._whitening = axes / np.sqrt(variances)
        bias = model.tables.context_bias + np.log(times / times.sum() / chances)
        rows = np.c_[centred @ self._whitening, np.float32(bias)]
        rows = np.pad(rows, [(FIRST_WORD_ID, 0), (0, 0)])
        self.rows = keras.layers.Embedding(*rows.shape, weights=rows, trainable=False)
        self.readouts = self.add_weight((2, size + 1, model.dim), "zeros")
        self.built = True

    def call(self, inputs: Any) -> Tensor:
        """The mean loss of ids, [batch, time], against noise ids, [1, n]."""
        ids, noise = inputs[0], inputs[1][0]
        _, forward, backward = self.encoder.states(ids, ids != PADDING_ID)
        both = ids[:, 1:] != PADDING_ID
        sums = self._totals(0, forward[-1][:, :-1], ids[:, 1:], both, noise)
        sums += self._totals(1, backward[-1][:, 1:], ids[:, :-1], both, noise)
        return sums[0] / ops.maximum(sums[1], 1.0)

    def compute_loss(self, x: Any, y: Any, y_pred: Tensor, *others: Any, **named: Any) -> Tensor:
        return y_pred

    def noise(self, random: np.random.Generator) -> np.ndarray:
        """Evenly spaced draws, which give the frequent words their true rates."""
        draws = (np.arange(NOISE_WORDS) + random.random((1, NOISE_WORDS))) / NOISE_WORDS
        return np.cumsum(self._chances[:-1]).searchsorted(draws).astype(np.int32) + FIRST_WORD_ID

    def language_model(self) -> LanguageModel:
        readouts = ops.convert_to_numpy(self.readouts) @ self._whitening.T
        return self.encoder.language_model(readouts.astype(np.float32))

    def _totals(
        self, direction: int, states: Tensor, targets: Tensor, real: Tensor, noise: Tensor
    ) -> Tensor:
        """The sum of the losses of the known words, and their number."""
        states = ops.concatenate([states, ops.ones_like(states[..., :1])], -1)
        states, readout = ops.reshape(states, (-1, states.shape[2])), self.readouts[direction]
        targets = ops.reshape(ops.where(real, targets, PADDING_ID), (-1,))
        true, others = self.rows(targets), self.rows(noise)
        own = ops.sum(states @ readout * true[:, :-1], -1) + true[:, -1]
        # Noise that is the true word stays in, or frequent words would get too high a chance.
        rest = ops.logsumexp(states @ (readout @ ops.transpose(others[:, :-1])) + others[:, -1], -1)
        known = ops.cast(targets >= FIRST_WORD_ID, "float32")
        return ops.stack([ops.sum(ops.softplus(rest - own) * known), ops.sum(known)])


def fit_language_model(
    model: Embeddings, run: Run, size: int, depth: int, tokens: int
) -> LanguageModel:
    """The model's own tables stay as they are."""
    assert run.counts.tokens
    pieces = Pieces(run.counts.tokens.codes, run.seed)
    network = Predictor(model, size, depth, run.seed)
    steps = math.ceil(tokens / pieces.tokens_a_batch)
    warm_up = math.ceil(WARM_UP_SHARE * steps)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, max(1, steps - warm_up), warmup_target=LEARNING_RATE, warmup_steps=warm_up
    )
    network.compile(keras.optimizers.Adam(rate, beta_2=0.98, global_clipnorm=1.0))
    network.optimizer.build(network.trainable_variables)
    state = dict(enumerate([*network.trainable_variables, *network.optimizer.variables]))
    checkpoints = Checkpoints(run, "lstms")
    done, loss = (run.resume and checkpoints.progress() or Progress(0, [])).rounds, 0.0
    for name, variable in state.items() if done else ():
        checkpoints.restore(str(name), values := np.empty(variable.shape, variable.dtype))
        variable.assign(values)
    with progress_bar("LSTMs", steps - done) as advance, checkpoints.holding_signals():
        for step in range(done, steps):
            network.reset_metrics()
            batch = pieces(step), network.noise(np.random.default_rng([run.seed, step]))
            if not math.isfinite(latest := float(network.train_on_batch(batch))):
                raise diverged("the language model's loss is not finite")
            loss += (latest - loss) / min(step - done + 1, 100)
            advance(note=f"loss {loss:.3f}")
            if checkpoints.is_due:
                arrays = ((str(name), ops.convert_to_numpy(v)) for name, v in state.items())
                checkpoints.write(arrays, Progress(step + 1, []))
    return network.language_model()
