"""The reference job beside gensim's skip-gram: time, memory and quality, in one run."""

from pathlib import Path

import numpy as np
from absl import app, flags

import hilbert_tf as ht
from benchmarks.measure import machine, print_markdown, run_hilbert, run_python
from hilbert_tf.corpus.lexicon import LINE_END
from hilbert_tf.corpus.options import CorpusOptions
from hilbert_tf.corpus.tokens import read_tokens

_DATA = flags.DEFINE_string(
    "data", None, "Folder that holds corpus/enwiki, similarity and analogy.", required=True
)
_WORK = flags.DEFINE_string("work", None, "Folder to keep both models in.", required=True)


def write_tokens(corpus: Path, words: list[str], output: Path) -> None:
    """Our tokens, ready-made for the peer. It would drop words outside the vocabulary anyway."""
    kept = set(words)
    with read_tokens(corpus, CorpusOptions()) as tokens, output.open("w", encoding="utf-8") as file:
        texts = np.array([f"{word} " if word in kept else "" for word in tokens.types], object)
        texts[LINE_END] = "\n"
        for block in tokens.blocks:
            file.write("".join(texts[block]))


def main(argv: list[str]) -> None:
    data, work = Path(_DATA.value), Path(_WORK.value)
    corpus, ours, theirs = data / "corpus" / "enwiki", work / "hilbert", work / "gensim.bin"
    our_cost = run_hilbert("train", f"--corpus={corpus}", f"--output={ours}", "--overwrite")
    model = ht.load(ours)
    write_tokens(corpus, model.words, work / "tokens.txt")
    settings = model.dim, model.metadata["counts"]["window"], CorpusOptions().cores
    their_cost = run_python(
        "-m", "benchmarks.gensim_skipgram", work / "tokens.txt", theirs, *settings
    )

    costs = our_cost, their_cost
    reports = [ht.evaluate(path, data / "similarity", data / "analogy") for path in (ours, theirs)]
    rows = [
        ["seconds", *(f"{cost.seconds:.0f}" for cost in costs), ""],
        ["peak GB", *(f"{cost.gigabytes:.2f}" for cost in costs), ""],
    ]
    for task, results in reports[0].items():
        for name, result in results.items():
            scores = [f"{report[task][name].score or np.nan:.3f}" for report in reports]
            rows.append([f"{task}: {name}", *scores, f"{result.coverage:.0%}"])
    print(f"{machine()}; {model.metadata['training']['precision']}; {len(model):,} words\n")
    print_markdown(["", "hilbert_tf", "gensim skip-gram", "coverage"], rows)
    print(f"\ngensim's time over ours: {their_cost.seconds / our_cost.seconds:.1f}")


if __name__ == "__main__":
    app.run(main)
