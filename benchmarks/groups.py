"""Planted changes in groups of real text, beside gensim with Procrustes alignment.

python -m benchmarks.groups --data=DATA --work=FOLDER
"""

import collections
import dataclasses
import json
import lzma
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import psutil
from absl import app, flags

import hilbert_tf as ht
from benchmarks.measure import machine, print_markdown, run_hilbert, run_python
from hilbert_tf.analysis import held_out_likelihood, procrustes

_DATA = flags.DEFINE_string("data", None, "Folder with corpus and similarity.", required=True)
_WORK = flags.DEFINE_string("work", None, "Folder for corpora and models.", required=True)
_RUNS = flags.DEFINE_list("runs", "planted,tutorial,shifts,start", "Which to run.")
_CORPORA = flags.DEFINE_list("corpora", "sotu,parties,wikipedia", "For planted.")
_PARTS = flags.DEFINE_integer("parts", 2, "Of Wikipedia, with 2M words each.")
_DIM = flags.DEFINE_integer("dim", 300, "Of our models and gensim's.")
_SEEDS = flags.DEFINE_list("seeds", "0", "Each assigns the documents and picks the words anew.")
_SWAPS = flags.DEFINE_list("swaps", "whole,half", "How many occurrences are swapped.")
_GENSIM = flags.DEFINE_bool("gensim", True, "Also run gensim.")

PAIRS = 20
TOP = 50
SHARES = {"whole": 1.0, "half": 0.5}
MIDDLE = 50e-6, 200e-6  # shares of the text
SURVEYED = 2000  # documents
START_PARTS = 8
START_DIM = 100
PARAGRAPHS = 30  # of Wikipedia in a document: about an article
ALONE = r"(?<![\w'’-])(?:{})(?![\w'’-])"

Documents = list[tuple[str, str]]  # group and text


class Ranked(NamedTuple):
    """`seconds` are those of both commands, from raw text to a file of the ranking."""

    words: list[str]
    seconds: float
    model: ht.Embeddings


class Trained(NamedTuple):
    vectors: Path
    seconds: float


def addresses() -> list[dict[str, Any]]:
    with lzma.open(Path(_DATA.value, "corpus/sotu.jsonl.xz"), "rt", encoding="utf-8") as file:
        return list(map(json.loads, file))


def articles() -> list[str]:
    texts = []
    for part in sorted(Path(_DATA.value).glob("corpus/enwiki/*.xz"))[: _PARTS.value]:
        lines = lzma.decompress(part.read_bytes()).decode().split("\n")
        texts += ["\n".join(lines[at : at + PARAGRAPHS]) for at in range(0, len(lines), PARAGRAPHS)]
    return texts


def documents(corpus: str, random: np.random.Generator) -> Documents:
    """In the groups a and b: the two parties, or else at random."""
    if corpus == "parties":
        names = {"Democratic": "a", "Republican": "b"}
        return [(names[r["party"]], r["text"]) for r in addresses() if r["party"] in names]
    texts = [record["text"] for record in addresses()] if corpus == "sotu" else articles()
    return [
        ("ab"[n % 2], text) for n, text in zip(random.permutation(len(texts)), texts, strict=True)
    ]


def choose_pairs(corpus: Documents, random: np.random.Generator) -> dict[str, str]:
    """Words of middling frequency, each with its partner."""
    texts = "\n".join(text.lower() for _, text in corpus[:SURVEYED])
    times = collections.Counter(re.findall(ALONE.format("[a-z]+"), texts))
    low, high = np.multiply(MIDDLE, times.total())
    words = [word for word, n in times.items() if low <= n <= high and len(word) > 2]
    chosen = random.choice(words, 2 * PAIRS, replace=False).tolist()
    return dict(zip(chosen, chosen[::-1], strict=True))


def swapped(
    corpus: Documents, partner: dict[str, str], share: float, random: np.random.Generator
) -> Documents:
    def swap(found: re.Match[str]) -> str:
        return partner.get(found[0].lower(), found[0]) if random.random() < share else found[0]

    words = re.compile(ALONE.format("|".join(partner)), re.IGNORECASE)
    return [(group, words.sub(swap, text) if group == "b" else text) for group, text in corpus]


def stored(corpus: Documents) -> Path:
    lines = (json.dumps({"group": group, "text": text}) + "\n" for group, text in corpus)
    path = Path(_WORK.value, "corpus.jsonl")
    path.write_text("".join(lines))
    return path


def ours(path: Path) -> Ranked:
    folder = Path(_WORK.value, "model")
    table = Path(_WORK.value, "ranking.csv")
    training = f"--corpus={path}", "--group_by=group", f"--dim={_DIM.value}", "--overwrite"
    seconds = run_hilbert("train", *training, f"--output={folder}").seconds
    ranking = f"--model_dir={folder}", f"--output={table}", "--overwrite"
    seconds += run_hilbert("compare", *ranking).seconds
    model = ht.load(folder)
    return Ranked([change.word for change in ht.compare_groups(model, explain=0)], seconds, model)


def skip_gram(corpus: Documents, group: str, model: ht.Embeddings) -> Trained:
    """gensim gets our tokens ready-made, in lines that it will not cut short."""
    tokens = Path(_WORK.value, "tokens.txt")
    vectors = Path(_WORK.value, f"{group}.bin")
    lines = [line for own, text in corpus if own == group for line in text.split("\n")]
    known = set(model.words)
    with tokens.open("w", encoding="utf-8") as file:
        for line in model.tokenizer.split(lines):
            for at in range(0, len(line), 5000):
                print(*filter(known.__contains__, line[at : at + 5000]), file=file)
    settings = _DIM.value, 5, psutil.cpu_count()
    cost = run_python("-m", "benchmarks.gensim_peer", "skipgram", tokens, vectors, *settings)
    return Trained(vectors, cost.seconds)


def found(ranking: list[str], planted: set[str]) -> list[str]:
    ranks = np.array([rank for rank, word in enumerate(ranking, 1) if word in planted])
    precision = np.sum(np.arange(1, len(ranks) + 1) / ranks) / len(planted)
    return [str(np.sum(ranks <= TOP)), f"{precision:.3f}"]


def planted(name: str, seed: int) -> Iterator[list[str]]:
    random = np.random.default_rng(seed)
    corpus = documents(name, random)
    partner = choose_pairs(corpus, random)
    unchanged = None
    for swap in _SWAPS.value:
        changed = swapped(corpus, partner, SHARES[swap], np.random.default_rng(seed))
        ranking, seconds, model = ours(stored(changed))
        row = [name, str(seed), swap, *found(ranking, {*partner}), f"{seconds:.0f}"]
        if _GENSIM.value:
            if unchanged is None:
                unchanged = skip_gram(changed, "a", model)
            second = skip_gram(changed, "b", model)
            started = time.perf_counter()
            cosines = procrustes(unchanged.vectors, second.vectors, among=None).cosines
            seconds = unchanged.seconds + second.seconds + time.perf_counter() - started
            row += [*found(sorted(ranking, key=cosines.__getitem__), {*partner}), f"{seconds:.0f}"]
        yield row


def tutorial() -> None:
    corpus = f"--corpus={Path(_DATA.value, 'corpus/sotu.jsonl.xz')}"
    folder = Path(_WORK.value, "eras")
    page = Path(_WORK.value, "eras.html")
    train = "train", corpus, f"--output={folder}", "--overwrite"
    eras = f"--model_dir={folder}", corpus, "--groups=1880,1960"
    commands = {
        "train, without groups": train,
        "train": (*train, "--group_by=year", "--group_width=40"),
        "compare": ("compare", *eras),
        "report": ("report", *eras, "--words=energy", f"--output={page}", "--overwrite"),
    }
    costs = {name: run_hilbert(*command) for name, command in commands.items()}
    rows = [[name, f"{c.seconds:.1f}", f"{c.gigabytes:.2f}"] for name, c in costs.items()]
    print_markdown(["Tutorial", "Seconds", "Peak GB"], rows)


def shifts() -> None:
    """A tenth of the addresses is held out, and each era's part is scored by three models."""
    records = addresses()
    rest = [record for number, record in enumerate(records) if number % 10]
    model = ht.train(rest, group_by="year", group_width=40, dim=_DIM.value)
    held_out = ht.count(records[::10], vocabulary=model.words, group_by="year", group_width=40)
    assert model.shifts
    still = model.with_part(dataclasses.replace(model.shifts, spread=0 * model.shifts.spread))
    rows = []
    for era in held_out.groups:
        counts = held_out.group(era)
        models = model, still.group(era), model.group(era)
        rows.append([era, *(f"{held_out_likelihood(each, counts).model:.3f}" for each in models)])
    print_markdown(["Era", "The whole", "With the era's frequencies", "And its shifts"], rows)


def start() -> None:
    """A tenth of the addresses is held out, and scored on the words of the rest."""
    texts = [record["text"] for record in addresses()]
    data = Path(_DATA.value)
    counts = ht.count([text for number, text in enumerate(texts) if number % 10])
    held_out = ht.count(texts[::10], vocabulary=counts, subsample=counts.options.subsample)
    large = ht.train(sorted(data.glob("corpus/enwiki/*.xz"))[:START_PARTS], dim=START_DIM)
    vectors = ht.WordVectors(large.words, large.word_vectors)
    starts: dict[str, dict[str, Any]] = {
        "the addresses alone": {},
        "from Wikipedia's model, --anchor=0": {"start_from": large, "anchor": 0},
        "from Wikipedia's model": {"start_from": large},
        "from its word vectors alone": {"start_from": vectors},
    }
    rows = []
    for name, options in starts.items():
        model = ht.train(counts, dim=START_DIM, **options)
        similarity = ht.evaluate(model, similarity=data / "similarity")["similarity"]["mean"]
        likelihood = held_out_likelihood(model, held_out)
        rows.append([name, f"{similarity.score:.3f}", f"{likelihood.model:.3f}"])
    print_markdown(["Start", "Similarity", "Held-out ln p(context given word)"], rows)


def main(_: list[str]) -> None:
    Path(_WORK.value).mkdir(parents=True, exist_ok=True)
    print(machine())
    jobs = [(name, int(seed)) for name in _CORPORA.value for seed in _SEEDS.value]
    if "planted" in _RUNS.value:
        figures = [f"In the top {TOP}", "Average precision", "Seconds"]
        heads = ["Corpus", "Seed", "Swap", *figures]
        if _GENSIM.value:
            heads += [f"gensim: {head.lower()}" for head in figures]
        print_markdown(heads, [row for job in jobs for row in planted(*job)])
    for run in tutorial, shifts, start:
        if run.__name__ in _RUNS.value:
            run()


if __name__ == "__main__":
    app.run(main)
