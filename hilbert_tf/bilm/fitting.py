"""Fitting a forward and a backward language model over a trained model. This imports Keras.

With h the readout of a direction's last LSTM, the next word is i with a probability in proportion
to frequency_i * exp(covector_i . h + context_bias_i). So h is a focal vector, of a whole history.
"""

import math

import keras
import numpy as np
from keras import ops

from hilbert_tf.bilm.part import LanguageModel
from hilbert_tf.bilm.pieces import Pieces
from hilbert_tf.io import storage
from hilbert_tf.layers import ContextualEmbedding, DualEmbedding
from hilbert_tf.layers.word_layer import FIRST_WORD_ID, PADDING_ID, Tensor
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.runtime.memory import is_near_limit
from hilbert_tf.runtime.progress import progress_bar
from hilbert_tf.training.checkpoint import Checkpoints, Progress
from hilbert_tf.training.method import diverged
from hilbert_tf.training.run import Run

LEARNING_RATE = 6e-3
WARM_UP_SHARE = 0.03
NOISE_WORDS = 384
NOISE_POWER = 0.75
RIDGE = 1e-3
LOSS_WINDOW = 100  # steps, over which the progress bar averages

FORWARD, BACKWARD = 0, 1


class Predictor(keras.Model):
    """Its loss is that of picking the true word from among noise words (Ma and Collins 2018)."""

    def __init__(self, model: Embeddings, size: int, depth: int, seed: int) -> None:
        super().__init__()
        words = DualEmbedding.from_pretrained(model, subword_buckets=0)
        self.encoder = ContextualEmbedding(words, size, depth, mixed=False)
        self.encoder.build()
        words.expect(keras.KerasTensor((None, None), "int32"))  # so it knows that XLA can take it
        random = np.random.default_rng(seed)
        for lstm in self.encoder.lstms:  # Keras's own start would follow its global seed
            for kernel in lstm.cell.kernel, lstm.cell.recurrent_kernel:
                kernel.assign(random.normal(0, np.sqrt(2 / sum(kernel.shape)), kernel.shape))

        times = np.maximum(model.frequencies, 1).astype(np.float64)
        self._noise_chances = times**NOISE_POWER / np.sum(times**NOISE_POWER)
        # Readouts are learnt against whitened covectors, or a few axes would take all the steps.
        weights = self._noise_chances.astype(np.float32)
        centred = model.covectors - weights @ model.covectors
        variances, axes = np.linalg.eigh(centred.T * weights @ centred)
        variances = model.dim**0.5 * (variances + RIDGE * variances.max() + 1e-12)
        self._whitening = axes / np.sqrt(variances)

        # One table, so that one look-up gives a word's covector and, in the last column, its bias.
        table = np.zeros((FIRST_WORD_ID + len(centred), model.dim + 1), np.float32)
        table[FIRST_WORD_ID:, :-1] = centred @ self._whitening
        log_odds = np.log(times / times.sum() / self._noise_chances)
        table[FIRST_WORD_ID:, -1] = model.tables.context_bias + log_odds
        self.table = keras.layers.Embedding(*table.shape, weights=table, trainable=False)
        self.readouts = self.add_weight((2, size + 1, model.dim), "zeros")
        self.built = True

    def call(self, inputs: tuple[Tensor, Tensor]) -> Tensor:
        """The mean loss of ids, [batch, time], against noise ids, [1, n]."""
        ids, noise = inputs
        _, forward, backward = self.encoder.states(ids, ids != PADDING_ID)
        has_next = ids[:, 1:] != PADDING_ID
        next_ids = ops.where(has_next, ids[:, 1:], PADDING_ID)
        previous_ids = ops.where(has_next, ids[:, :-1], PADDING_ID)
        loss_ahead, words_ahead = self._totals(FORWARD, forward[-1][:, :-1], next_ids, noise[0])
        loss_back, words_back = self._totals(BACKWARD, backward[-1][:, 1:], previous_ids, noise[0])
        return (loss_ahead + loss_back) / ops.maximum(words_ahead + words_back, 1.0)

    def compute_loss(
        self, x: object, y: object, y_pred: Tensor, *others: object, **named: object
    ) -> Tensor:
        return y_pred

    def noise(self, random: np.random.Generator) -> np.ndarray:
        """Evenly spaced draws, which give the frequent words their true rates."""
        points = (np.arange(NOISE_WORDS) + random.random((1, NOISE_WORDS))) / NOISE_WORDS
        ranks = np.cumsum(self._noise_chances[:-1]).searchsorted(points)
        return ranks.astype(np.int32) + FIRST_WORD_ID

    def language_model(self) -> LanguageModel:
        readouts = ops.convert_to_numpy(self.readouts) @ self._whitening.T
        return self.encoder.language_model(readouts.astype(np.float32))

    def _totals(
        self, direction: int, states: Tensor, targets: Tensor, noise: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The sum of the losses of the targets that are known words, and their number."""
        states = ops.concatenate([states, ops.ones_like(states[..., :1])], -1)
        states = ops.reshape(states, (-1, states.shape[2]))
        targets = ops.reshape(targets, (-1,))
        readout = self.readouts[direction]
        true_covectors, true_biases = self._covectors_and_biases(targets)
        noise_covectors, noise_biases = self._covectors_and_biases(noise)
        true_scores = ops.sum(states @ readout * true_covectors, -1) + true_biases
        # Noise that is the true word stays in, or frequent words would get too high a chance.
        noise_scores = states @ (readout @ ops.transpose(noise_covectors)) + noise_biases
        losses = ops.softplus(ops.logsumexp(noise_scores, -1) - true_scores)
        is_known = ops.cast(targets >= FIRST_WORD_ID, "float32")
        return ops.sum(losses * is_known), ops.sum(is_known)

    def _covectors_and_biases(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        rows = self.table(ids)
        return rows[:, :-1], rows[:, -1]


def fit_language_model(
    model: Embeddings, run: Run, size: int, depth: int, tokens: int
) -> LanguageModel:
    """The model's own tables stay as they are."""
    assert run.counts.tokens
    codes = run.counts.tokens.codes
    pieces = Pieces(codes, run.seed)
    steps = math.ceil(tokens / pieces.tokens_a_batch)
    network = Predictor(model, size, depth, run.seed)
    network.compile(_optimiser(steps), jit_compile=wants_xla(run))
    network.optimizer.build(network.trainable_variables)

    variables = [*network.trainable_variables, *network.optimizer.variables]
    state = {str(number): variable for number, variable in enumerate(variables)}
    checkpoints = Checkpoints(run, "lstms")
    progress = checkpoints.progress()
    done = 0
    if progress is not None:
        done = progress.rounds
        for name, variable in state.items():
            values = np.empty(variable.shape, variable.dtype)
            checkpoints.restore(name, values)
            variable.assign(values)

    def train() -> None:
        mean_loss = 0.0
        for step in range(done, steps):
            if is_near_limit(run.memory):
                storage.release(codes)
            network.reset_metrics()
            noise = network.noise(np.random.default_rng([run.seed, step]))
            loss = float(network.train_on_batch((pieces(step), noise)))
            if not math.isfinite(loss):
                raise diverged("the language model's loss is not finite")
            mean_loss += (loss - mean_loss) / min(step - done + 1, LOSS_WINDOW)
            advance(note=f"loss {mean_loss:.3f}")
            if checkpoints.is_due:
                arrays = ((name, ops.convert_to_numpy(value)) for name, value in state.items())
                checkpoints.write(arrays, Progress(rounds=step + 1, curve=[]))

    with progress_bar("LSTMs", steps - done) as advance:
        checkpoints.guard(train)
    storage.release(codes)
    return network.language_model()


def wants_xla(run: Run) -> bool:
    """On a GPU, XLA fuses an LSTM's many small kernels. TensorFlow's is slow on a processor."""
    gpu = run.replicas.accelerator
    if gpu is None:
        return keras.backend.backend() == "jax"
    return gpu.has_xla


def _optimiser(steps: int) -> keras.optimizers.Optimizer:
    warm_up = math.ceil(WARM_UP_SHARE * steps)
    rate = keras.optimizers.schedules.CosineDecay(
        initial_learning_rate=0.0,
        decay_steps=max(1, steps - warm_up),
        warmup_target=LEARNING_RATE,
        warmup_steps=warm_up,
    )
    return keras.optimizers.Adam(rate, beta_2=0.98, global_clipnorm=1.0)
