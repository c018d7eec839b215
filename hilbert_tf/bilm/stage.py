"""The stage of `--model=bilm`."""

from dataclasses import dataclass
from typing import Any

from hilbert_tf.bilm.pieces import LONGEST, TOKENS_A_STEP
from hilbert_tf.counts.contexts import CONTEXTS
from hilbert_tf.counts.contexts.window import Window
from hilbert_tf.counts.table import Counts
from hilbert_tf.errors import HilbertError
from hilbert_tf.model.embeddings import Embeddings
from hilbert_tf.options import option, option_fields
from hilbert_tf.runtime.tf_config import cluster_size
from hilbert_tf.training.method import FLOAT
from hilbert_tf.training.run import Choice, MemoryNeeds, OptionValues, Run, Stage
from hilbert_tf.training.tiles.objectives import OBJECTIVES

TOKENS = {"fast": 2_000_000, "default": 8_000_000, "best": 100_000_000}
MOST_PASSES = 10
FEWEST_TOKENS = 100_000

WEIGHT_COPIES = 8  # with Adam's moments, and the gradients as they are summed and clipped
VALUES_A_UNIT = 24  # that the backward pass keeps, for each token
GRAPH_BYTES_A_LAYER = 50e6
WORKING_TABLES = 8
BYTES_A_PIECE = 64


@dataclass(frozen=True)
class BiLMStage(Stage):
    """Trains LSTMs over a dual model, whose tables stay as they are."""

    lstm_size: int = option(
        None, "With --model=bilm, the size of a state. Default: half of --dim.", between=(1, 4096)
    )
    lstm_layers: int = option(2, "With --model=bilm, the LSTMs of each direction.", between=(1, 16))
    lstm_tokens: int = option(
        None,
        "With --model=bilm, the tokens that the LSTMs learn from. Default: 8 million, 2 if "
        "--preset=fast and 100 if best, or 10 passes if that is less.",
        between=(1, 10**12),
    )

    models = {"bilm": "dual"}
    needs_tokens = True

    @classmethod
    def is_wanted(cls, choice: Choice) -> bool:
        if choice.model != "bilm":
            for name in option_fields(cls):
                if name in choice.given:
                    raise HilbertError(f"--{name} needs --model=bilm. Add that, or leave it out.")
            return False
        if choice.method_name not in OBJECTIVES:
            raise HilbertError(
                f"--objective={choice.method_name} cannot train --model=bilm. Use "
                f"--objective={' or '.join(OBJECTIVES)}."
            )
        windows = [name for name, kind in CONTEXTS.items() if issubclass(kind, Window)]
        if choice.counting.context not in windows:
            raise HilbertError(
                f"--model=bilm cannot fit the counts of --context={choice.counting.context}. "
                f"Count with --context={' or '.join(windows)}."
            )
        if cluster_size() > 1:
            raise HilbertError("bilm trains on one machine. Unset TF_CONFIG.")
        return True

    @classmethod
    def defaults(cls, counts: Counts, chosen: OptionValues) -> dict[str, Any]:
        most = max(MOST_PASSES * int(counts.frequencies.sum()), FEWEST_TOKENS)
        return {
            "lstm_size": (chosen["dim"] + 1) // 2,
            "lstm_tokens": min(TOKENS[chosen.get("preset", "default")], most),
        }

    def memory_needs(self, run: Run) -> MemoryNeeds:
        assert run.counts.tokens
        codes = len(run.counts.tokens.codes)
        most_lines = max(0, codes - int(run.counts.frequencies.sum()))
        units = 2 * self.lstm_layers * self.lstm_size  # in both directions
        weights = 4 * units * (max(run.dim, self.lstm_size) + self.lstm_size)
        network = FLOAT * (WEIGHT_COPIES * weights + VALUES_A_UNIT * units * TOKENS_A_STEP)
        table = FLOAT * run.dim * len(run.counts.words)
        return {
            "Lower --lstm_size or --lstm_layers": network + GRAPH_BYTES_A_LAYER * self.lstm_layers,
            "Lower --dim, or count with a lower --vocab_size": WORKING_TABLES * table,
            "Count less text": BYTES_A_PIECE * (most_lines + codes / LONGEST),
        }

    def fit(self, model: Embeddings, run: Run) -> Embeddings:
        from hilbert_tf.bilm.fitting import fit_language_model  # imports Keras

        part = fit_language_model(
            model, run, size=self.lstm_size, depth=self.lstm_layers, tokens=self.lstm_tokens
        )
        return model.with_part(part)


STAGE = BiLMStage
