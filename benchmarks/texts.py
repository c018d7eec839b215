"""Texts: STS-B in four languages, unseen words, SciFact, nonces, and `encode` beside model2vec."""

import itertools
import json
import time
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from absl import app, flags
from scipy import stats
from sklearn.feature_extraction.text import HashingVectorizer, TfidfTransformer
from sklearn.metrics import ndcg_score
from sklearn.pipeline import Pipeline, make_pipeline

import hilbert_tf as ht
from benchmarks.measure import machine, print_markdown, run_hilbert
from hilbert_tf.arrays import unit
from hilbert_tf.evaluation.rated_pairs import read_rated_pairs
from hilbert_tf.io.files import read_lines
from hilbert_tf.io.finding import find_files

_DATA = flags.DEFINE_string("data", None, "See docs/benchmarks.md.", required=True)
_MODEL = flags.DEFINE_string("model_dir", None, "The reference model.", required=True)
_WORK = flags.DEFINE_string("work", None, "Folder to keep the other models in.", required=True)
_PARTS = flags.DEFINE_list(
    "parts", "sentences,graph,unseen,nonces,nearest,search,speed", "Which to run."
)

RECIPES = {"default": [], "wide": ["--window=20", "--min_count=2"]}
LANGUAGES = ("en", "ru", "de", "zh")
SAMPLE_CHARACTERS = 1_000_000
SENTENCES = 100_000
ROUNDS = 5
CLOCKS = {"wall": time.perf_counter, "processor": time.process_time}


def sentences(data: Path) -> None:
    """The peer's IDF comes from the model's corpus or, which favours it, from the rated texts."""
    rows = []
    for language in LANGUAGES:
        model = _model_of(language, data)
        corpus = _sample_of(language, data)
        for part in "dev", "test":
            pairs = read_rated_pairs(str(_stsb(language, part, data)), sentences=True)
            texts = [text for pair in pairs for text in pair[:2]]
            encoded = model.encode(texts)
            cosines = [np.sum(encoded[0::2] * encoded[1::2], axis=1)]
            for fitted_on in corpus, texts:
                weighted = _character_tf_idf(language).fit(fitted_on).transform(texts)
                cosines.append(np.ravel(weighted[0::2].multiply(weighted[1::2]).sum(axis=1)))
            ratings = [pair[2] for pair in pairs]
            scores = [stats.spearmanr(found, ratings).statistic for found in cosines]
            rows.append([language, part, *(f"{score:.3f}" for score in scores)])
    print_markdown(["STS-B", "", "encode", "TF-IDF of the corpus", "of the rated texts"], rows)


def graph(data: Path) -> None:
    """The layer's words and vectors beside Python's, on the development sentences."""
    rows = []
    for language in LANGUAGES:
        model = _model_of(language, data)
        pairs = read_rated_pairs(str(_stsb(language, "dev", data)), sentences=True)
        texts = [text for pair in pairs for text in pair[:2]]
        layer = ht.layers.TextEmbedding.from_pretrained(model)
        wanted = model.tokenizer.split(texts)
        missed = 0
        for words, found in zip(wanted, layer.tokenize(texts).to_list(), strict=True):
            in_graph = Counter(model.vocabulary.normalise(word.decode()) for word in found)
            missed += (Counter(words) - in_graph).total()
        vectors = np.asarray(layer(texts))
        agreement = np.sum(vectors * model.encode(texts), axis=1).mean()
        cosines = np.sum(vectors[0::2] * vectors[1::2], axis=1)
        score = stats.spearmanr(cosines, [pair[2] for pair in pairs]).statistic
        share = missed / sum(map(len, wanted))
        rows.append([language, f"{share:.2%}", f"{agreement:.4f}", f"{score:.3f}"])
    print_markdown(["", "Python's words that it misses", "mean cosine", "STS-B"], rows)


def unseen(data: Path) -> None:
    """Word similarity over every pair, known or not."""
    rows = []
    for language in LANGUAGES[1:]:
        sets = data / "languages" / language / "similarity"
        results = ht.evaluate(_model_of(language, data), similarity=sets)["similarity"]
        rows += [[language, name, f"{result.score:.3f}"] for name, result in results.items()]
    print_markdown(["", "set", "Spearman"], rows)


def _model_of(language: str, data: Path) -> ht.Embeddings:
    if language == "en":
        return ht.load(_MODEL.value)
    output = Path(_WORK.value, language)
    if not output.exists():
        corpus = f"--corpus={data}/languages/{language}/corpus.txt*"
        run_hilbert("train", corpus, f"--output={output}")
    return ht.load(output)


def _stsb(language: str, part: str, data: Path) -> Path:
    folder = data / "sentences" if language == "en" else data / "languages" / language
    return folder / f"stsb-{part}.tsv"


def _sample_of(language: str, data: Path) -> list[str]:
    """Lines from all through the corpus or, in English, through its first part."""
    files = "corpus/enwiki/part-00*" if language == "en" else f"languages/{language}/corpus.txt*"
    lines = [line for _, line in read_lines(find_files(f"{data}/{files}")[0])]
    return lines[:: sum(map(len, lines)) // SAMPLE_CHARACTERS + 1]


def _character_tf_idf(language: str) -> Pipeline:
    """It hashes its n-grams, so that those which the corpus lacks count too."""
    sizes = (1, 2) if language == "zh" else (2, 4)
    ngrams = HashingVectorizer(
        analyzer="char_wb", ngram_range=sizes, alternate_sign=False, norm=None
    )
    return make_pipeline(ngrams, TfidfTransformer(sublinear_tf=True))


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
    for name in RECIPES:
        output = _scifact_model(name, folder)
        for claims in "train", "test":
            qrels = folder / "qrels" / f"{claims}.tsv"
            results = ht.evaluate(output, retrieval=qrels)["retrieval"]
            rows.append([name, claims, *(f"{result.score:.3f}" for result in results.values())])
    print_markdown(["SciFact", "claims", "vectors", "BM25", "both"], rows)


def nearest(data: Path) -> None:
    """SciFact by the cosines of `encode` alone, as a nearest-neighbour index would rank it."""
    folder = data / "retrieval" / "scifact"
    documents = _json_lines(folder / "corpus.jsonl*")
    claims = {claim["_id"]: claim["text"] for claim in _json_lines(folder / "queries.jsonl*")}
    models = {"abstracts": _scifact_model("default", folder), "Wikipedia": Path(_MODEL.value)}
    rows = []
    for name, path in models.items():
        model = ht.load(path)
        encoded = model.encode([f"{paper['title']} {paper['text']}" for paper in documents])
        ids = np.array([paper["_id"] for paper in documents])
        rows.append([name])
        for part in "train", "test":
            cited = defaultdict(list)
            for _, line in list(read_lines(str(folder / "qrels" / f"{part}.tsv")))[1:]:
                claim, paper, _ = line.split("\t")
                cited[claim].append(paper)
            cosines = model.encode([claims[claim] for claim in cited]) @ encoded.T
            relevant = [np.isin(ids, papers) for papers in cited.values()]
            rows[-1].append(f"{ndcg_score(relevant, cosines, k=10, ignore_ties=True):.3f}")
    print_markdown(["nDCG@10, by a model of", "training claims", "test claims"], rows)


def _scifact_model(recipe: str, folder: Path) -> Path:
    output = Path(_WORK.value, f"scifact-{recipe}")
    if not output.exists():
        corpus = f"--corpus={folder}/corpus.jsonl*", "--text_field=title,text"
        run_hilbert("train", *corpus, f"--output={output}", *RECIPES[recipe])
    return output


def _json_lines(pattern: Path) -> list[dict[str, str]]:
    return [json.loads(line) for _, line in read_lines(find_files(str(pattern))[0])]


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
        summaries = {"first": np.array(rates[0]), "median": np.median(rates, 0)}
        for which, (ours, theirs) in summaries.items():
            figures = [f"{rate:,.0f}" for rate in (*ours, *theirs)]
            rows.append([name, which, *figures, *(f"{r:.2f}" for r in np.divide(ours, theirs))])
    heads = [f"{who}, {clock}" for who in ("ours", "model2vec", "ratio") for clock in CLOCKS]
    print_markdown(["Sentences a second", "call", *heads], rows)


def _rate(encode: Callable[[list[str]], np.ndarray], texts: list[str]) -> list[float]:
    """By each of the clocks."""
    started = np.array([clock() for clock in CLOCKS.values()])
    encode(texts)
    return list(len(texts) / ([clock() for clock in CLOCKS.values()] - started))


def main(argv: list[str]) -> None:
    parts = {
        part.__name__: part for part in (sentences, graph, unseen, nonces, nearest, search, speed)
    }
    for name in _PARTS.value:
        parts[name](Path(_DATA.value))
        print()
    print(machine())


if __name__ == "__main__":
    app.run(main)
