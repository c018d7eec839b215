"""Blanks, swapped neighbours, substitutes and next items, each beside its peers.

python -m benchmarks.order --data=DATA --work=FOLDER [--runs=blank,swaps,substitutes,cbow,next]

Counts and models are kept in the folder, and are used again if they are there.
"""

import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from absl import app, flags

import hilbert_tf as ht
from benchmarks import order_peers
from benchmarks.measure import machine, print_markdown
from hilbert_tf.arrays import row_blocks
from hilbert_tf.counts.codes import FIRST_WORD, REACH
from hilbert_tf.evaluation.completion import Outcomes, blank_outcomes, drawn_passages
from hilbert_tf.evaluation.next_item import DEPTH, hit_rate_and_ndcg, score_next
from hilbert_tf.io.files import InputFile
from hilbert_tf.io.finding import find_files
from hilbert_tf.order.part import log_softmax
from hilbert_tf.order.reading import codes_of, words_of

HELD_OUT_LINES = 3000  # the last of the last file
ALL_FILES = 32
CBOW_FILES = 4
AMONG = 20_000
DRAWN = 6000
USERS_AT_ONCE = 1000

_DATA = flags.DEFINE_string(
    "data", None, "Folder that holds corpus/enwiki, ud, substitution and sequences.", required=True
)
_WORK = flags.DEFINE_string("work", None, "Folder to keep counts and models in.", required=True)
_RUNS = flags.DEFINE_list("runs", "blank,swaps,substitutes,cbow,next", "Which to measure.")
_WORKERS = flags.DEFINE_integer("workers", 2, "Threads of each method.", 1)


def lines_of(file: str) -> list[str]:
    return [line.text for line in InputFile(file).lines()]


def wikipedia() -> list[str]:
    return find_files(Path(_DATA.value, "corpus/enwiki"))


def training_lines(files: int) -> Iterator[str]:
    *others, last = wikipedia()
    for file in others[:files]:
        yield from lines_of(file)
    if files == ALL_FILES:
        yield from lines_of(last)[:-HELD_OUT_LINES]


def trained(files: int) -> tuple[ht.Embeddings, order_peers.Bigrams]:
    """The default model of some files, and the peer from the same counts."""
    counts_folder = Path(_WORK.value, f"counts-{files}")
    model_folder = Path(_WORK.value, f"model-{files}")
    if not counts_folder.exists():
        ht.count(training_lines(files), workers=_WORKERS.value).save(counts_folder)
    counts = ht.load_counts(counts_folder)
    if not model_folder.exists():
        ht.train(counts, output=model_folder, workers=_WORKERS.value)
    assert counts.offsets is not None
    return ht.load(model_folder), order_peers.Bigrams(counts.offsets.matrices()[0])


def outcomes_of(rows: Iterable[np.ndarray], passages: np.ndarray) -> Outcomes:
    ranks = []
    log_probs = []
    for logits, answer in zip(rows, passages[:, REACH] - FIRST_WORD, strict=True):
        ranks.append(np.count_nonzero(logits[:AMONG] >= logits[answer]) - 1)
        log_probs.append(log_softmax(logits[None, :AMONG])[0, answer])
    return Outcomes(np.array(ranks), np.array(log_probs))


def blank(files: int = ALL_FILES, with_cbow: bool = False) -> None:
    model, bigrams = trained(files)
    passages = drawn_passages(model, lines_of(wikipedia()[-1])[-HELD_OUT_LINES:], DRAWN)
    answers = passages[:, REACH] - FIRST_WORD
    passages = passages[(answers >= 0) & (answers < AMONG)]
    log_prior = np.log(model.frequencies[:AMONG], dtype=np.float32)
    found = {
        "`fill`": blank_outcomes(model, passages, by_order=True, among=AMONG),
        "`fill` by topic alone": blank_outcomes(model, passages, by_order=False, among=AMONG),
        "Kneser-Ney bigrams, both sides": outcomes_of(map(bigrams.logits, passages), passages),
        "frequency alone": outcomes_of(itertools.repeat(log_prior, len(passages)), passages),
    }
    if with_cbow:
        lines = model.tokenizer.split(training_lines(files))
        logits = order_peers.Cbow(lines, model.words, _WORKERS.value).logits(passages, AMONG)
        found["gensim CBOW's `predict_output_word`"] = outcomes_of(logits, passages)
        found["that, times frequency"] = outcomes_of((row + log_prior for row in logits), passages)
    rows = [
        [name, f"{own.share_within(1):.3f}", f"{own.share_within(10):.3f}", f"{own.perplexity:.0f}"]
        for name, own in found.items()
    ]
    title = f"{files} files, {len(passages):,} blanks"
    print_markdown([title, "Right first", "In the top ten", "Perplexity"], rows)


def swapped_sentences(split: str) -> tuple[list[list[str]], list[list[str]]]:
    """Each sentence of EWT that has two unlike neighbours; and it with one such pair swapped."""
    (file,) = find_files(f"{_DATA.value}/ud/en_ewt-ud-{split}.conllu*")
    random = np.random.default_rng(0)
    sentences = []
    swapped = []
    for _, lines in itertools.groupby(lines_of(file), bool):
        rows = [line.split("\t") for line in lines]
        tokens = [row[1] for row in rows if row[0].isdecimal()]
        pairs = enumerate(itertools.pairwise(tokens))
        places = [at for at, (first, second) in pairs if first.lower() != second.lower()]
        if places:
            at = random.choice(places)
            sentences.append(tokens)
            swapped.append([*tokens[:at], tokens[at + 1], tokens[at], *tokens[at + 2 :]])
    return sentences, swapped


def swaps() -> None:
    model, bigrams = trained(ALL_FILES)

    def by_bigrams(texts: list[list[str]]) -> np.ndarray:
        return np.array([bigrams.log_prob(codes_of(model, own)) for own in words_of(model, texts)])

    splits = [swapped_sentences("dev"), swapped_sentences("test")]
    rows = []
    for name, score in {"`score_text`": model.score_text, "Kneser-Ney bigrams": by_bigrams}.items():
        leads = [np.subtract(score(real), score(swapped)).round(6) for real, swapped in splits]
        rows.append([name, *(f"{np.mean(np.sign(lead) + 1) / 2:.3f}" for lead in leads)])
    print_markdown(["The real sentence wins; a tie is half", "Development", "Test"], rows)


def substitutes() -> None:
    model, _ = trained(ALL_FILES)
    results = ht.evaluate(model, substitution=Path(_DATA.value, "substitution"))["substitution"]
    rows = [[name, f"{own.score:.3f}", f"{own.covered:,}"] for name, own in results.items()]
    print_markdown(["", "GAP", "Uses"], rows)


def best_unseen(scores_of: Callable[[slice], np.ndarray], histories: list[list[int]]) -> list:
    """Each user's best items, of those that are not in the history."""
    rankings = []
    for block in row_blocks(len(histories), USERS_AT_ONCE):
        for scores, history in zip(scores_of(block), histories[block], strict=True):
            scores[history] = -np.inf
            best = np.argpartition(scores, -DEPTH)[-DEPTH:]
            rankings.append(best[np.argsort(-scores[best])].tolist())
    return rankings


def next_items() -> None:
    (file,) = find_files(f"{_DATA.value}/sequences/amazon-beauty.txt*")
    users = [line.split() for line in lines_of(file)]
    # The ids were given in order of first appearance, so their digits would give neighbours away.
    names = sorted(set().union(*users))
    ids = dict(zip(names, np.random.default_rng(0).permutation(len(names)).tolist(), strict=True))
    histories = [[ids[name] for name in user[:-1]] for user in users]
    answers = [ids[user[-1]] for user in users]

    model = ht.train(histories, workers=_WORKERS.value)
    ours = score_next(model, "hits", [[str(ids[name]) for name in user] for user in users])
    found = {"`predict_next`": (ours["hits"].score, ours["hits nDCG"].score)}

    items = len(ids)
    popularity = np.bincount(np.concatenate(histories), minlength=items).astype(np.float32)
    ties = 1e-3 * popularity / popularity.max()
    following = order_peers.following_counts(histories, items)
    vectors = order_peers.item2vec(histories, items, _WORKERS.value)
    last = order_peers.history_weights(histories, items, 0.0)
    recent = order_peers.history_weights(histories, items, order_peers.DECAY)
    peers = {
        "raw counts after the last item": lambda block: (last[block] @ following).toarray() + ties,
        "raw counts after the history": lambda block: (recent[block] @ following).toarray() + ties,
        "item2vec": lambda block: recent[block] @ vectors @ vectors.T,
        "popularity": lambda block: np.tile(popularity, (len(histories[block]), 1)),
    }
    for name, scores_of in peers.items():
        found[name] = hit_rate_and_ndcg(best_unseen(scores_of, histories), answers)
    rows = [[name, f"{hits:.1%}", f"{ndcg:.3f}"] for name, (hits, ndcg) in found.items()]
    print_markdown([f"{len(users):,} users", "Hit rate at 10", "nDCG@10"], rows)


RUNS = {
    "blank": blank,
    "swaps": swaps,
    "substitutes": substitutes,
    "cbow": lambda: blank(CBOW_FILES, with_cbow=True),
    "next": next_items,
}


def main(_: list[str]) -> None:
    print(machine())
    for name in _RUNS.value:
        print()
        RUNS[name]()


if __name__ == "__main__":
    app.run(main)
