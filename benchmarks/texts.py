"""Texts: STS-B, search on SciFact, definitional nonces, and `encode` beside model2vec."""

import itertools
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags

import hilbert_tf as ht
from benchmarks.measure import machine, print_markdown, run_hilbert
from hilbert_tf.arrays import unit
from hilbert_tf.evaluation.rated_pairs import read_rated_pairs
from hilbert_tf.io.files import read_lines
from hilbert_tf.io.finding import find_files
from hilbert_tf.model.pooling import Pooling

_DATA = flags.DEFINE_string("data", None, "See docs/benchmarks.md.", required=True)
_MODEL = flags.DEFINE_string("model_dir", None, "The reference model.", required=True)
_WORK = flags.DEFINE_string("work", None, "Folder to keep SciFact's models in.", required=True)
_PARTS = flags.DEFINE_list("parts", "sentences,nonces,search,speed", "Which to run.")

RECIPES = {"default": [], "wide": ["--window=20", "--min_count=2"]}
SENTENCES, ROUNDS = 100_000, 5


def sentences(data: Path) -> None:
    model = ht.load(_MODEL.value)
    rows = []
    plain = ht.load(_MODEL.value)
    ones = np.ones(len(model), np.float32)
    plain.pooling = Pooling(ones, np.zeros(model.dim), np.eye(model.dim, dtype="f"))
    for name, encoder in {"encode": model, "plain sum": plain}.items():
        results = ht.evaluate(encoder, sentences=data / "sentences")["sentences"]
        rows.append([name, *(f"{results[f'stsb-{part}'].score:.3f}" for part in ("dev", "test"))])
    print_markdown(["STS-B", "dev", "test"], rows)


def nonces(data: Path) -> None:
    """The rank of a word's own vector, among the whole vocabulary, from its definition alone."""
    model = ht.load(_MODEL.value)
    rows = []
    table = unit(model.word_vectors)
    methods: dict[str, Callable[[str], np.ndarray]] = {
        "induce": model.induce,
        "plain sum": lambda text: model[[w for w in text.split() if w in model]].sum(axis=0),
    }
    for file, (name, method) in itertools.product(find_files(data / "new-words"), methods.items()):
        given = [line.split("\t") for _, line in read_lines(file)]
        known = [(word, text) for word, text in given if word in model]
        cosines = np.stack([method(text) for _, text in known]) @ table.T
        own = cosines[np.arange(len(known)), model.vocabulary.rows(word for word, _ in known)]
        ranks = np.sum(cosines >= own[:, None], axis=1)
        figures = f"{np.mean(1 / ranks):.3f}", f"{np.median(ranks):.0f}"
        rows.append([Path(file).stem, name, *figures, f"{len(known)} of {len(given)}"])
    print_markdown(["", "", "MRR", "median rank", "in the vocabulary"], rows)


def search(data: Path) -> None:
    folder = data / "retrieval" / "scifact"
    rows = []
    for name, settings in RECIPES.items():
        output = Path(_WORK.value, f"scifact-{name}")
        if not output.exists():
            corpus = f"--corpus={folder}/corpus.jsonl*", "--text_field=title,text"
            run_hilbert("train", *corpus, f"--output={output}", *settings)
        for claims in "train", "test":
            results = ht.evaluate(output, retrieval=folder / "qrels" / f"{claims}.tsv")["retrieval"]
            rows.append([name, claims, *(f"{result.score:.3f}" for result in results.values())])
    print_markdown(["SciFact", "claims", "vectors", "BM25", "both"], rows)


def speed(data: Path) -> None:
    """model2vec gets a table as wide as ours, and BERT's WordPiece, as its own models have."""
    from model2vec import StaticModel
    from tokenizers import Tokenizer

    model = ht.load(_MODEL.value)
    pieces: Any = Tokenizer.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    pieces.no_padding()
    peer = StaticModel(
        np.array(model.word_vectors[: pieces.get_vocab_size()]), pieces, normalize=True
    )
    lines = (
        line for file in find_files(data / "corpus" / "enwiki") for _, line in read_lines(file)
    )
    stream = (f"{sentence}." for line in lines for sentence in line.rstrip(".").split(". "))
    pairs = read_rated_pairs(str(data / "sentences" / "stsb-dev.tsv"), sentences=True)
    short = [text for pair in pairs for text in pair[:2]]
    loads: dict[str, Callable[[], list[str]]] = {
        "Wikipedia, new sentences each time": lambda: list(itertools.islice(stream, SENTENCES)),
        "STS-B, its 3,000 sentences again": lambda: short,
        "STS-B, 30 times over in one call": lambda: short * 30,
    }
    encoders: list[Callable[[list[str]], np.ndarray]] = [model.encode, peer.encode]
    rows = []
    for encode in encoders:
        encode(["Start up, can't you?"] * 1000)
    for name, load in loads.items():
        # In turns, so that a slow spell of the machine falls on both.
        rates = []
        for _ in range(ROUNDS):
            texts = load()
            rates.append([_rate(encode, texts) for encode in encoders])
        for which, (ours, theirs) in [("first", rates[0]), ("median", list(np.median(rates, 0)))]:
            rows.append([name, which, f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}"])
    print_markdown(["Sentences a second", "call", "ours", "model2vec", "ratio"], rows)


def _rate(encode: Callable[[list[str]], np.ndarray], texts: list[str]) -> float:
    started = time.perf_counter()
    return len(encode(texts)) / (time.perf_counter() - started)


def main(argv: list[str]) -> None:
    parts = {part.__name__: part for part in (sentences, nonces, search, speed)}
    for name in _PARTS.value:
        parts[name](Path(_DATA.value))
        print()
    print(machine())


if __name__ == "__main__":
    app.run(main)
