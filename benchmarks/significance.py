"""How often comparisons of groups find a difference among documents assigned at random.

python -m benchmarks.significance --data=DATA

Each corpus is tokenised and trained on once. Only its sentences are then rearranged.
"""

import dataclasses
import json
import lzma
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from absl import app, flags
from scipy import stats

import hilbert_tf as ht
from benchmarks.measure import print_markdown
from hilbert_tf import analysis
from hilbert_tf.arrays import unit
from hilbert_tf.counts.grouping import Grouping
from hilbert_tf.counts.token_ids import TokenIds
from hilbert_tf.groups.axes import positions_in
from hilbert_tf.groups.changes import Change
from hilbert_tf.groups.fitting import fit_shifts
from hilbert_tf.groups.grouped_text import GroupedText
from hilbert_tf.groups.usage import Usage, usage_in

_DATA = flags.DEFINE_string("data", None, "Folder with corpus and change.", required=True)
_RUNS = flags.DEFINE_list("runs", "documents,words,dwug", "Which to run.")
_ONLY = flags.DEFINE_string("only", "", "Only the mixtures whose names match this pattern.")
_WORDS = flags.DEFINE_integer("words", 900, "A mixture is drawn again until so many have results.")
_SEED = flags.DEFINE_integer("seed", 0, "Of the draws.")
_MODEL = flags.DEFINE_string("model", None, "For dwug. Default: that of the addresses.")

DIM = 50
VOCABULARY = 6000
TESTED = 300  # words, in a draw
PERMUTATIONS = 199
WORD_DRAWS = 1000

Random = np.random.Generator
Documents = list[np.ndarray]  # each is the numbers of its sentences


@dataclass(frozen=True)
class Corpus:
    """The addresses, a sentence a line.

    Attributes:
        starts: Where each sentence starts among the tokens, and where the last ends.
    """

    counts: ht.Counts
    model: ht.Embeddings
    starts: np.ndarray
    addresses: Documents

    @classmethod
    def read(cls) -> "Corpus":
        records = read_records("corpus/sotu.jsonl.xz")
        texts = [re.sub(r"(?<=[.!?])\s+", "\n", record["text"]) for record in records]
        counts = ht.count(texts, group_by=range(len(texts)), vocab_size=VOCABULARY)
        assert counts.tokens and counts.grouping
        starts = np.append(0, 1 + np.flatnonzero(counts.tokens.codes == 0))
        last_sentences = np.searchsorted(starts, counts.grouping.ends)
        addresses = np.split(np.arange(len(starts) - 1), last_sentences[:-1])
        model = ht.train(texts, objective="ppmi-svd", dim=DIM, vocab_size=VOCABULARY, spelling=0)
        assert list(model.words) == list(counts.words)
        return cls(counts, model, starts, addresses)

    def regrouped(self, groups: list[Documents]) -> ht.Counts:
        assert self.counts.tokens
        documents = [document for group in groups for document in group]
        sentences = np.concatenate(documents)
        lengths = np.diff(self.starts)[sentences]
        sentence_ends = np.cumsum(lengths)
        moves = np.repeat(self.starts[sentences] - (sentence_ends - lengths), lengths)
        codes = np.asarray(self.counts.tokens.codes)[np.arange(len(moves)) + moves]
        grouping = Grouping(
            labels=[f"group {number}" for number in range(len(groups))],
            ends=sentence_ends[np.cumsum([len(document) for document in documents]) - 1],
            groups=np.repeat(np.arange(len(groups), dtype=np.int16), list(map(len, groups))),
        )
        return dataclasses.replace(self.counts, tokens=TokenIds(codes), grouping=grouping)


Mixture = Callable[[Corpus, Random], list[Documents]]


def read_records(name: str) -> list[dict]:
    with lzma.open(Path(_DATA.value, name), "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def in_groups(documents: Documents, sizes: list[int]) -> list[Documents]:
    ends = np.cumsum(sizes)
    return [documents[end - size : end] for size, end in zip(sizes, ends, strict=True)]


def shuffled(*lengths: list[int]) -> Mixture:
    """Documents of these numbers of sentences, each drawn from anywhere, for each group."""

    def draw(corpus: Corpus, random: Random) -> list[Documents]:
        sentences = random.permutation(len(corpus.starts) - 1)
        documents = np.split(sentences, np.cumsum(np.concatenate(lengths)))
        return in_groups(documents, [len(group) for group in lengths])

    return draw


def heavy_tailed(count: int, longest: int) -> list[int]:
    """Lengths that fall as Zipf's law has it."""
    return [max(1, longest // rank) for rank in range(1, count + 1)]


def whole_addresses(*sizes: int) -> Mixture:
    """Documents with topics, eras and authors of their own."""

    def draw(corpus: Corpus, random: Random) -> list[Documents]:
        order = random.permutation(len(corpus.addresses))
        return in_groups([corpus.addresses[number] for number in order], list(sizes))

    return draw


def excerpts(*groups: tuple[int, int]) -> Mixture:
    """Runs of consecutive sentences: for each group, how many, and how long."""

    def draw(corpus: Corpus, random: Random) -> list[Documents]:
        free = np.arange(len(corpus.starts) - 1)
        drawn = []
        for count, length in groups:
            runs = free[: len(free) // length * length].reshape(-1, length)
            chosen = random.choice(runs, count, replace=False)
            free = np.setdiff1d(free, chosen)
            drawn.append(list(chosen))
        return drawn

    return draw


MIXTURES: dict[str, Mixture] = {
    "shuffled: 2,000 × 1 and 100 × 400": shuffled([1] * 2000, [400] * 100),
    "shuffled: 3,000 × 1 each": shuffled([1] * 3000, [1] * 3000),
    "shuffled: 5 × 400 and 500 × 10": shuffled([400] * 5, [10] * 500),
    "shuffled: 5 × 2,000 and 2,000 × 1": shuffled([2000] * 5, [1] * 2000),
    "shuffled: 500 × 1 and 20 × 400": shuffled([1] * 500, [400] * 20),
    "shuffled: 5 × 40 and 500 × 40": shuffled([40] * 5, [40] * 500),
    "shuffled: 3 × 1,000 and 12 × 1,000": shuffled([1000] * 3, [1000] * 12),
    "shuffled: 3 × 2,000 each": shuffled([2000] * 3, [2000] * 3),
    "shuffled: 300 of Zipf's lengths, and 300 × 20": shuffled(heavy_tailed(300, 2000), [20] * 300),
    "shuffled: 1,000 × 1 and 20 × 400 in each": shuffled(*[[1] * 1000 + [400] * 20] * 2),
    "shuffled: 500 × 1 with 2 × 2,000, and 2,000 × 1": shuffled([1] * 500 + [2000] * 2, [1] * 2000),
    "shuffled: 1 × 4,000 each": shuffled([4000], [4000]),
    "shuffled: 2 × 2,000 and 100 × 40": shuffled([2000] * 2, [40] * 100),
    "addresses: 60 and 60": whole_addresses(60, 60),
    "addresses: 10 and 100": whole_addresses(10, 100),
    "addresses: 5 and 5": whole_addresses(5, 5),
    "addresses: 2 and 2": whole_addresses(2, 2),
    "addresses: 30, 8, 20 and 40": whole_addresses(30, 8, 20, 40),
    "excerpts: 5 × 50 and 500 × 50": excerpts((5, 50), (500, 50)),
    "excerpts: 100 × 200 and 2,000 × 1": excerpts((100, 200), (2000, 1)),
    "excerpts: 8 × 400 and 500 × 5": excerpts((8, 400), (500, 5)),
}


def rank(corpus: Corpus, counts: ht.Counts) -> list[Change]:
    model = corpus.model.with_part(fit_shifts(corpus.model, counts, cores=1))
    return ht.compare_groups(model, "group 0", "group 1", explain=0)


def text_of(corpus: Corpus, counts: ht.Counts, random: Random) -> GroupedText:
    """It asks for some of the words that the first two groups both use."""
    assert counts.tokens and counts.grouping
    text = GroupedText(counts.tokens, counts.grouping, {}, corpus.model._inducer.terms())
    attested = np.flatnonzero(text.frequencies()[:, :2].min(axis=1) >= 5)
    rows = random.permutation(attested)[:TESTED].tolist()
    return dataclasses.replace(text, ranks={counts.words[row]: row for row in rows})


def axis_misses(corpus: Corpus, groups: list[Documents], random: Random) -> np.ndarray:
    """Whether the smallest group's intervals miss the positions in the rest of the corpus."""
    smallest = min(groups, key=lambda group: sum(map(len, group)))
    is_free = np.ones(len(corpus.starts) - 1, bool)
    is_free[np.concatenate(smallest)] = False
    rest = [address[is_free[address]] for address in corpus.addresses if is_free[address].any()]
    text = text_of(corpus, corpus.regrouped([smallest, rest]), random)
    positions = positions_in(text, unit(random.normal(size=DIM)))
    own, true = np.reshape([each.position for each in positions], (-1, 2)).T
    margins = np.hypot(*np.reshape([each.high - each.position for each in positions], (-1, 2)).T)
    return np.where(np.isnan(margins), np.nan, np.abs(own - true) > margins)


def share(outcomes: np.ndarray) -> str:
    given = outcomes[~np.isnan(outcomes)]
    return f"{given.mean():.1%}" if len(given) else "none given"


def significance(results: Sequence[Change | Usage]) -> list[str]:
    """The share with p ≤ 0.05, and the number with q < 0.05."""
    p_values = np.array([result.p_value for result in results])
    flagged = sum(result.q_value < 0.05 for result in results)
    is_missing = np.isnan(p_values)
    return [
        share(np.where(is_missing, np.nan, p_values <= 0.05)),
        f"{flagged} of {np.count_nonzero(~is_missing):,}",
    ]


def mixture_rows(corpus: Corpus) -> Iterator[list[str]]:
    for number, (name, mixture) in enumerate(MIXTURES.items()):
        if not re.search(_ONLY.value, name):
            continue
        random = np.random.default_rng([_SEED.value, number])
        changes: list[Change] = []
        tests: list[Usage] = []
        on_axis = []
        while min(len(changes), len(tests)) < _WORDS.value:
            groups = mixture(corpus, random)
            counts = corpus.regrouped(groups)
            if len(changes) < _WORDS.value:
                changes += rank(corpus, counts)
            if len(tests) < _WORDS.value:
                text = text_of(corpus, counts, random)
                tests += usage_in(text, 0, 1, PERMUTATIONS, _SEED.value)
                on_axis.append(axis_misses(corpus, groups, random))
        misses = [
            np.nan if np.isnan(test.low) else not test.low <= 0 <= test.high for test in tests
        ]
        intervals = [share(np.array(misses, float)), share(np.concatenate(on_axis))]
        yield [name, *significance(changes), *significance(tests), *intervals]


def word_rows(model: ht.Embeddings) -> Iterator[list[str]]:
    """With poles and targets drawn at random, no word leans either way."""
    random = np.random.default_rng(_SEED.value)
    for size in 2, 3, 4, 6:
        misses = []
        p_values = []
        for _ in range(WORD_DRAWS):
            rows = random.choice(len(model), (4, size), replace=False)
            first, second, plus, minus = ([model.words[row] for row in own] for own in rows)
            [place] = analysis.semantic_axis(model, first[0], plus, minus)
            misses.append(not place.low <= 0 <= place.high)
            [association] = analysis.weat(model, first, second, plus, minus)
            p_values.append(association.p_value)
        yield [str(size), f"{np.mean(misses):.1%}", f"{np.mean(np.array(p_values) <= 0.05):.1%}"]


def dwug(model: ht.Embeddings) -> None:
    """The 46 words of DWUG EN, whose change between two periods people have rated."""
    records = read_records("change/dwug-en-uses.jsonl.xz")
    for record in records:  # the rated use, in whatever inflection, becomes its lemma
        start, end = record["span"]
        lemma, _, _ = record["lemma"].partition("_")
        record["text"] = record["text"][:start] + lemma + record["text"][end:]
    gold = np.loadtxt(Path(_DATA.value, "change/dwug-en-gold.tsv"), str, usecols=(0, 1, 2))
    lemmas, graded, binary = gold.T
    words = [lemma.partition("_")[0] for lemma in lemmas]

    def row(name: str, results: Sequence[Change | Usage], order: list[float]) -> list[str]:
        correlation = stats.spearmanr(order, graded.astype(float)).statistic
        is_flagged = np.array([result.q_value < 0.05 for result in results])
        flagged = [
            f"{is_flagged[binary == rating].sum()} of {np.sum(binary == rating)}"
            for rating in ("1", "0")
        ]
        return [name, f"{correlation:.3f}", *flagged]

    tests = ht.compare_usage(model, records, words, group_by="period")
    grouped = ht.train(records, group_by="period")
    by_word = {change.word: change for change in ht.compare_groups(grouped, explain=0)}
    changes = [by_word[word] for word in words]
    rows = [
        row("test, with the given model", tests, [test.distance for test in tests]),
        row("ranking, trained on the uses", changes, [change.score for change in changes]),
    ]
    print_markdown(["", "Spearman", "Changed words flagged", "Unchanged words flagged"], rows)


def main(_: list[str]) -> None:
    if _RUNS.value == ["dwug"] and _MODEL.value:
        dwug(ht.load(_MODEL.value))
        return
    corpus = Corpus.read()
    if "documents" in _RUNS.value:
        heads = ["Documents × sentences", "Ranking: p", "q", "Test: p", "q", "Interval", "Axis"]
        print_markdown(heads, list(mixture_rows(corpus)))
    if "words" in _RUNS.value:
        print_markdown(["Words in a set", "Axis", "WEAT"], list(word_rows(corpus.model)))
    if "dwug" in _RUNS.value:
        dwug(ht.load(_MODEL.value) if _MODEL.value else corpus.model)


if __name__ == "__main__":
    app.run(main)
