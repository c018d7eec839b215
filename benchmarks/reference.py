"""Time, memory and quality beside gensim and GloVe, one run after another.

A finished run is kept in --work and not repeated. For figures from one run, start with it empty.
"""

import json
from pathlib import Path

from absl import app, flags

import hilbert_tf as ht
from benchmarks.comparison import plot_comparison, print_comparison
from benchmarks.contenders import CONTENDERS, Job
from benchmarks.measure import machine
from hilbert_tf.evaluation.rated_pairs import read_rated_pairs
from hilbert_tf.evaluation.suite import Suite

_DATA = flags.DEFINE_string(
    "data", None, "Folder that holds corpus/enwiki, similarity and analogy.", required=True
)
_WORK = flags.DEFINE_string("work", None, "Folder to keep the models in.", required=True)
_RUNS = flags.DEFINE_list(
    "runs", "fast,default,best,skipgram,cbow,fasttext", f"Some of: {', '.join(CONTENDERS)}."
)
_PARTS = flags.DEFINE_integer("parts", None, "Read only this many files, of 2M words each.")
_VOCAB_SIZE = flags.DEFINE_integer("vocab_size", 50_000, "Keep at most this many words.")
_GLOVE = flags.DEFINE_string("glove", None, "Folder of Stanford GloVe's binaries, to run it too.")
_PLOT = flags.DEFINE_string("plot", None, "Picture file for the plot. Default: in --work.")
flags.register_validator(_RUNS, lambda runs: set(runs) <= set(CONTENDERS), "names an unknown run")


def figures(job: Job, name: str, data: Path) -> dict[str, float | None]:
    """Runs one contender unless it has finished before, and scores it."""
    kept = job.work / f"{name}.json"
    if not kept.exists():
        cost = CONTENDERS[name](job, name)
        vectors = ht.load_vectors(job.vectors(name))
        plain = ht.WordVectors(vectors.vocabulary, vectors.word_vectors)  # no made-up vectors
        report = Suite(data / "similarity", data / "analogy").run(plain)
        results = report["similarity"] | report["analogy"]
        row: dict[str, float | None] = {"seconds": cost.seconds, "peak GB": cost.gigabytes}
        row["words"] = len(plain)
        row |= {benchmark: result.score for benchmark, result in results.items()}
        row |= {f"{benchmark} coverage": result.coverage for benchmark, result in results.items()}
        if job.any_word(name).exists():
            report = ht.evaluate(job.any_word(name), _rare_words_file(data))
            row["rare-words, every pair"] = report["similarity"]["rare-words"].score
        kept.write_text(json.dumps(row, indent=1))
    return json.loads(kept.read_text())


def main(argv: list[str]) -> None:
    data, work = Path(_DATA.value), Path(_WORK.value).resolve()
    work.mkdir(parents=True, exist_ok=True)
    pairs = read_rated_pairs(str(_rare_words_file(data)))
    job = Job(
        files=sorted((data / "corpus" / "enwiki").glob("part-*"))[: _PARTS.value],
        vocab_size=_VOCAB_SIZE.value,
        rare_words=sorted({word.lower() for pair in pairs for word in pair[:2]}),
        work=work,
        glove=Path(_GLOVE.value).resolve() if _GLOVE.value else None,
    )
    if "glove" in _RUNS.value and not job.glove:
        raise app.UsageError("The glove run needs --glove, the folder of its binaries.")
    names = dict.fromkeys([*_RUNS.value, *["glove"] * bool(job.glove)])
    rows = {name: figures(job, name, data) for name in names}
    if "skipgram-spelt" in rows:  # it starts from gensim's vectors, and so pays for them
        spelt, peer = rows["skipgram-spelt"], figures(job, "skipgram", data)
        spelt["seconds"] = (spelt["seconds"] or 0) + (peer["seconds"] or 0)
    print(f"{machine()}\n")
    print_comparison(rows)
    plot_comparison(rows, Path(_PLOT.value or work / "quality-against-time.png"))


def _rare_words_file(data: Path) -> Path:
    return data / "similarity" / "rare-words.tsv"


if __name__ == "__main__":
    app.run(main)
