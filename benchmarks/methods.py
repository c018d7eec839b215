"""Every method's time and quality on one corpus. Finished runs are kept, and not repeated."""

import json
from pathlib import Path

from absl import app, flags

import hilbert_tf as ht
from benchmarks.measure import machine, print_markdown, run_hilbert
from hilbert_tf.evaluation.lookup import CaselessVectors
from hilbert_tf.evaluation.similarity import score_similarity
from hilbert_tf.evaluation.suite import Suite
from hilbert_tf.model.stored import new_model

# The counts that each trains on, its flags, and when to choose it.
METHODS = {
    "hilbert": ("symmetric", [], "the default; scores and probabilities are calibrated"),
    "cbow": ("symmetric", ["--objective=cbow"], "the best word vectors, if you need no scores"),
    "sgns": ("symmetric", ["--objective=sgns"], "to stand in for word2vec"),
    "glove": ("symmetric", ["--objective=glove"], "to stand in for GloVe"),
    "swivel": ("symmetric", ["--objective=swivel"], "least squares that heeds unseen pairs"),
    "lds": ("symmetric", ["--objective=lds"], "to study Arora's model of discourse"),
    "ppmi-svd": ("symmetric", ["--objective=ppmi-svd"], "no learning rate, and one solution"),
    "cca": ("symmetric", ["--objective=cca"], "the same, with whitened axes"),
    "lsa": ("document", ["--objective=lsa"], "topics, and vectors for documents"),
    "gaussian": ("symmetric", ["--model=gaussian"], "breadth of meaning, from text"),
    "association": ("pairs", ["--objective=association"], "you have cue and response norms"),
}

_DATA = flags.DEFINE_string(
    "data",
    None,
    "Folder with corpus, similarity, analogy, entailment and association.",
    required=True,
)
_WORK = flags.DEFINE_string("work", None, "Folder to keep the models in.", required=True)
_PARTS = flags.DEFINE_integer("parts", None, "Read only this many files, of 2M words each.")
_METHODS = flags.DEFINE_list("methods", list(METHODS), "Which to run.")


def counts_of(context: str, data: Path, work: Path) -> Path:
    folder = work / f"counts-{context}"
    if not folder.exists():
        text = sorted((data / "corpus" / "enwiki").glob("part-*"))[: _PARTS.value]
        corpus = data / "association" / "usf.tsv" if context == "pairs" else text
        if context == "symmetric":
            ht.count(corpus, keep_tokens=True, order=False).save(folder)
        else:
            ht.count(corpus, context=context).save(folder)
    return folder


def with_no_guesses(model: ht.Embeddings) -> ht.Embeddings:
    """Without its subwords, so that pairs with an unknown word are left out for every method."""
    arrays = model.tables.arrays()
    if arrays.pop("subword_vectors", None) is None:
        return model
    return new_model(model.words, arrays, model.metadata, contexts=model.contexts)


def figures(name: str, suite: Suite, data: Path, work: Path) -> dict:
    kept = work / f"{name}.json"
    if not kept.exists():
        context, settings, _ = METHODS[name]
        paths = f"--counts={counts_of(context, data, work)}", f"--output={work / name}"
        cost = run_hilbert("train", *paths, *settings, "--overwrite")
        report = suite.run(with_no_guesses(ht.load(work / name)))
        scores = {n: [r.score, r.coverage] for task in report.values() for n, r in task.items()}
        kept.write_text(json.dumps({"seconds": cost.seconds, "GB": cost.gigabytes, **scores}))
    return json.loads(kept.read_text())


def print_same_pairs(suite: Suite, work: Path) -> None:
    """Association norms cover few words, so the text model is scored on just those."""
    models = [
        CaselessVectors(with_no_guesses(ht.load(work / name)))
        for name in ("association", "hilbert")
    ]
    rows = []
    for name in "simlex999", "men-dev", "men-test":
        pairs = suite.rated[name]
        known = [p for p in pairs if all(m.similarity(*p[:2]) is not None for m in models)]
        scores = [f"{score_similarity(model, known).score:.3f}" for model in models]
        rows.append([name, *scores, f"{len(known) / len(pairs):.0%}"])
    print_markdown(["", "association", "hilbert, on text", "coverage"], rows)


def main(argv: list[str]) -> None:
    data = Path(_DATA.value)
    work = Path(_WORK.value)
    work.mkdir(parents=True, exist_ok=True)
    suite = Suite(data / "similarity", data / "analogy", entailment=data / "entailment")
    found = {name: figures(name, suite, data, work) for name in _METHODS.value}

    def cells(name: str, *keys: str) -> list[str]:
        return [f"{score:.3f}" for score, _coverage in (found[name][key] for key in keys)]

    rows = []
    for name, row in found.items():
        similarity, coverage = row["mean"]
        _, _, purpose = METHODS[name]
        cost = [f"{row['seconds']:.0f}", f"{row['GB']:.1f}"]
        analogies = cells(name, "questions-words", "BATS")
        rows.append([name, *cost, f"{similarity:.3f}", f"{coverage:.0%}", *analogies, purpose])
    print(f"{machine()}\n")
    heads = ["seconds", "peak GB", "similarity", "its coverage", "Google", "BATS", "choose it for"]
    print_markdown(["", *heads], rows)
    print()
    keys = "hyperlex", "bless detection", "bless direction", "bless direction by frequency"
    chosen = [name for name in ("hilbert", "gaussian") if name in found]
    print_markdown(["", *keys], [[name, *cells(name, *keys)] for name in chosen])
    if {"association", "hilbert"} <= set(found):
        print()
        print_same_pairs(suite, work)


if __name__ == "__main__":
    app.run(main)
