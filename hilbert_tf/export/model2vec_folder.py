"""A folder that model2vec and sentence-transformers' StaticEmbedding load.

Their vector of a text is the mean of its tokens' rows, at unit length. So a word's row is its term
of `encode`, and the rows of pieces are made to add up to something like the term of an unseen word.
"""

import json
import numbers
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hilbert_tf.arrays import LARGEST_INT8, row_lengths, unit
from hilbert_tf.errors import HilbertError
from hilbert_tf.export.piece_rows import fit_pieces
from hilbert_tf.export.portable_tokenizer import (
    BYTES,
    GAP,
    MARK,
    UNKNOWN,
    Json,
    PortableTokenizer,
)
from hilbert_tf.extras import require
from hilbert_tf.model.pooling import word_shares
from hilbert_tf.model.word_vectors import WordVectors
from hilbert_tf.options import check_choice

DTYPES = ("float32", "float16", "int8")

RARE_SHARE = 0.1  # of the vocabulary, whose words stand for the unseen ones
UNCLIPPED_SHARE = 0.9999  # of the numbers, or a few large ones would make all the others coarse
FIRST_LEADING_BYTE = 0xC0  # those from here on tell little but a character's script

_MODULES = [
    {"idx": 0, "name": "0", "path": ".", "type": "sentence_transformers.models.StaticEmbedding"},
    {
        "idx": 1,
        "name": "1",
        "path": "1_Normalize",
        "type": "sentence_transformers.models.Normalize",
    },
]


@dataclass(frozen=True)
class Compression:
    """How many dimensions are kept (None for all), and the type of each number."""

    dim: int | None = None
    dtype: str = "float32"

    def __post_init__(self) -> None:
        check_choice("--dtype", self.dtype, DTYPES)
        if self.dim is not None and (not isinstance(self.dim, numbers.Integral) or self.dim < 1):
            raise HilbertError(f"--dim must be at least 1, and whole, but got {self.dim!r}.")


class Tokens(NamedTuple):
    """Some tokens, each with its row and its share of running text."""

    names: list[str]
    rows: np.ndarray
    shares: np.ndarray


def write_model2vec(folder: Path, model: WordVectors, compression: Compression) -> None:
    """Raises a HilbertError if the model has fewer dimensions than are asked for."""
    require("model2vec", "--format=model2vec", "safetensors", "tokenizers")
    from safetensors.numpy import save

    tokenizer = PortableTokenizer(model.tokenizer)
    words = _words(model, tokenizer)
    axes = _axes(words, compression.dim)
    parts = [_marks(words), words, _pieces(model, words, tokenizer), _bytes(words)]
    surprisals = {
        name: -float(np.log(share))
        for part in parts
        for name, share in zip(part.names, part.shares, strict=True)
    }
    table = np.vstack([part.rows for part in parts], dtype=np.float32)
    if axes is not None:
        table = table @ axes

    (folder / "model.safetensors").write_bytes(save(_tensors(table, compression.dtype)))
    _write_json(folder / "tokenizer.json", tokenizer.as_json(surprisals))
    _write_json(folder / "modules.json", _MODULES)
    config: Json = {
        "model_type": "model2vec",
        "architectures": ["StaticModel"],
        "hidden_dim": table.shape[1],
        "embedding_dtype": compression.dtype,
        "normalize": True,
        "max_length": None,
    }
    _write_json(folder / "config.json", config)


def _words(model: WordVectors, tokenizer: PortableTokenizer) -> Tokens:
    """Of the words that fold to one token, such as "s" and "'s", the most frequent has it."""
    rows_of_forms = {word: row for row, word in enumerate(model.words)}
    for form, lemma in model.tokenizer.lemmas.items():
        if lemma in model.vocabulary.index:
            rows_of_forms[form] = model.vocabulary.index[lemma]
    rows: dict[str, int] = {}
    for form, row in rows_of_forms.items():
        runs = tokenizer.runs(form)
        if runs:
            rows.setdefault(tokenizer.token(runs), row)
    for reserved in UNKNOWN, MARK, GAP, *BYTES:
        rows.pop(reserved, None)
    if not rows:
        raise HilbertError("This model has no word with a letter or a digit, so none is exported.")
    chosen = list(rows.values())
    terms = model.text_terms([model.words[row] for row in chosen])
    return Tokens(list(rows), terms, word_shares(model.frequencies)[chosen])


def _axes(words: Tokens, dim: int | None) -> np.ndarray | None:
    """The principal axes of the terms, weighted by the roots of their frequencies, or None."""
    width = words.rows.shape[1]
    if dim is None or dim == width:
        return None
    if dim > width:
        raise HilbertError(f"--dim={dim} is more than the model's {width}. Lower it.")
    weighted = words.rows * np.float32(words.shares[:, None] ** 0.25)
    _, rising_axes = np.linalg.eigh((weighted.T @ weighted).astype(np.float64))
    return np.flip(rising_axes, axis=1)[:, :dim].astype(np.float32)


def _marks(words: Tokens) -> Tokens:
    names = [UNKNOWN, MARK, GAP]
    return Tokens(names, np.zeros((len(names), words.rows.shape[1])), np.ones(len(names)))


def _pieces(model: WordVectors, words: Tokens, tokenizer: PortableTokenizer) -> Tokens:
    """Those that are not words themselves. Each is taken to be rarer than any word."""
    pieces = fit_pieces(words.names, _terms_if_unknown(model, words), tokenizer)
    taken = set(words.names)
    free = [row for row, name in enumerate(pieces.names) if name not in taken]
    names = [pieces.names[row] for row in free]
    return Tokens(names, pieces.rows[free], words.shares.min() * pieces.shares[free])


def _terms_if_unknown(model: WordVectors, words: Tokens) -> np.ndarray:
    """Their identities or, in a model that has none, their own terms at a rare word's length."""
    identity = model.pooling.identity
    if identity is None:
        return _rare_length(words) * unit(words.rows)
    spellings = [name.strip(MARK).replace(GAP, " ") for name in words.names]
    width = words.rows.shape[1]
    return identity.unseen_strength * identity.of_words(spellings, model.vocabulary, width)


def _bytes(words: Tokens) -> Tokens:
    """Random rows, so that characters which the corpus lacked still tell texts apart."""
    random = np.random.default_rng(0).standard_normal((len(BYTES), words.rows.shape[1]))
    lengths = np.zeros((len(BYTES), 1))
    lengths[:FIRST_LEADING_BYTE] = _rare_length(words) / 2
    return Tokens(BYTES, unit(random) * lengths, np.full(len(BYTES), words.shares.min()))


def _rare_length(words: Tokens) -> float:
    is_rare = words.shares <= np.quantile(words.shares, RARE_SHARE)
    return float(np.median(row_lengths(words.rows[is_rare])))


def _tensors(table: np.ndarray, dtype: str) -> dict[str, np.ndarray]:
    """Only directions matter, so the table is scaled to suit the type."""
    if dtype == "float32":
        return {"embeddings": table}
    scaled = table / max(float(np.quantile(abs(table), UNCLIPPED_SHARE)), 1e-12)
    if dtype == "int8":
        scaled = np.clip(np.rint(scaled * LARGEST_INT8), -LARGEST_INT8, LARGEST_INT8)
    # Only with weights does sentence-transformers compute in float32. It cannot in int8, and in
    # float16 it makes NaN of an empty text.
    return {"embeddings": scaled.astype(dtype), "weights": np.ones(len(table), np.float16)}


def _write_json(file: Path, content: Json | list[Json]) -> None:
    file.write_text(json.dumps(content, ensure_ascii=False, separators=(",", ":")), "utf-8")
