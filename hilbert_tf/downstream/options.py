"""How a tagger or classifier is trained. Importing this does not import TensorFlow."""

import os
from dataclasses import dataclass
from pathlib import Path

from hilbert_tf.errors import HilbertError
from hilbert_tf.model.word_vectors import MODES
from hilbert_tf.options import Options, option, option_fields

LINEAR = "linear"
BILSTM = "bilstm"


@dataclass(frozen=True)
class LayerOptions(Options):
    layer: int | None = option(
        None, "Use one layer of a contextual model; 0 is its input. Default: all.", between=(0, 999)
    )
    cache: str | None = option(
        None, "A folder that keeps what hf:NAME makes of the data, for later runs."
    )

    def __post_init__(self) -> None:
        if isinstance(self.cache, os.PathLike):
            object.__setattr__(self, "cache", os.fspath(self.cache))
        super().__post_init__()
        if self.cache is not None and (not self.cache or Path(self.cache).expanduser().is_file()):
            raise HilbertError(f"--cache must name a folder, but got {self.cache!r}.")


@dataclass(frozen=True)
class NetworkOptions(LayerOptions):
    mode: str = option("word", "Which vector stands for a word.", choices=MODES)
    fine_tune: bool = option(False, "Train pretrained embeddings too. A random start always is.")
    score_window: int = option(
        0, "Add the model's scores with this many neighbours a side as features.", between=(0, 20)
    )
    dim: int = option(300, "Length of a vector in a random start.", between=(1, 4096))
    hidden: int = option(96, "LSTM units in each direction.", between=(1, 4096))
    dropout: float | None = option(
        None,
        "Share of the LSTM's inputs and outputs to drop. Default: 0.2, or 0.4 for a tagger with "
        "under 20,000 tags other than O.",
        between=(0, 0.9),
    )
    learning_rate: float = option(
        0.006, "Adam's learning rate, which falls to 0 by the last epoch.", between=(1e-9, 1)
    )
    batch_size: int = option(48, "Examples in a step.", between=(1, 100_000))
    epochs: int | None = option(
        None,
        "Passes over the training data. Default: 5, or up to 40 if the data is small.",
        between=(1, 10_000),
    )
    patience: int | None = option(
        None,
        "Stop after this many passes with no gain on development data. Default: do not stop.",
        between=(1, 10_000),
    )
    seed: int = option(0, "Seed of every random choice.", between=(0, 2**31 - 1))


@dataclass(frozen=True)
class TagOptions(NetworkOptions):
    column: str | None = option(
        None,
        "Which tags to learn: upos or xpos in CoNLL-U, and elsewhere a column's header or its "
        "number from 1. Default: upos, or the last column.",
    )
    vectors_only: bool = option(
        False, "Read only word vectors, as the paper does, and not a token's order vector or form."
    )

    def __post_init__(self) -> None:
        if isinstance(self.column, int):
            object.__setattr__(self, "column", str(self.column))
        super().__post_init__()


@dataclass(frozen=True)
class ClassifyOptions(NetworkOptions):
    classifier: str | None = option(
        None,
        "Default: linear, or the paper's BiLSTM-max if the model is contextual or an option of "
        "the LSTM is set.",
        choices=[LINEAR, BILSTM],
    )
    max_tokens: int | None = option(
        None,
        "Read only this many tokens of a text. Default: 5,000, or 400 for the BiLSTM.",
        between=(1, 100_000),
    )
    label_column: str | None = option(
        None, "Header of the labels. Default: a usual name such as label, else the first column."
    )
    text_column: str | None = option(
        None, "Header, or TFDS feature, of the text. Default: text, else all other columns."
    )
    label_separator: str | None = option(
        None,
        "What parts several labels in a cell; empty if nothing does. Default: one of ; | , if the "
        "parts recur as labels do.",
    )
    tfds_data_dir: str | None = option(None, "Where TFDS keeps data sets. Default: its own choice.")

    @property
    def lstm_options(self) -> list[str]:
        """The names of the options that are set, and that only the BiLSTM has."""
        return [
            name
            for name, field in option_fields(NetworkOptions).items()
            if name not in ("mode", "seed") and getattr(self, name) != field.default
        ]
