"""One job, and how each tool is run on it."""

import functools
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import hilbert_tf as ht
from benchmarks.measure import Cost, run, run_hilbert, run_python
from hilbert_tf.counts.options import CountOptions
from hilbert_tf.counts.text import Text
from hilbert_tf.export.word2vec import write_binary
from hilbert_tf.io.finding import Paths
from hilbert_tf.training.word_vector.recipe import WordVectorOptions

DIM, WINDOW = 300, 5


@dataclass(frozen=True)
class Job:
    """A run named N leaves its vectors at `vectors(N)`.

    If it can make up a vector for any word, it leaves those of `rare_words` at `any_word(N)`.
    """

    files: list[Path]
    vocab_size: int
    rare_words: list[str]
    work: Path
    glove: Path | None

    def vectors(self, name: str) -> Path:
        return self.work / {"glove": "glove.txt", "skipgram-spelt": name}.get(
            name, name if name in OURS else f"{name}.bin"
        )

    def any_word(self, name: str) -> Path:
        return self.work / f"{name}-any-word.bin"

    @functools.cached_property
    def tokens(self) -> Path:
        """Our tokens, ready-made for the peers, which would drop the other words anyway."""
        path, options = self.work / "tokens.txt", CountOptions(vocab_size=self.vocab_size)
        with tempfile.TemporaryDirectory() as work, path.open("w", encoding="utf-8") as file:
            text = Text(
                Paths(map(str, self.files)), options.chosen_context, options, Path(work), None
            )
            texts = np.array([*(f"{word} " for word in text.words), "\n", ""], object)
            for shard in text.shards:  # a line's end is -2, and an unknown word -1
                file.writelines("".join(texts[block]) for block in text.ranks(shard))
        return path


def _ours(job: Job, name: str) -> Cost:
    corpus = [f"--corpus={file}" for file in job.files]
    settings = [f"--vocab_size={job.vocab_size}", f"--dim={DIM}", f"--window={WINDOW}", *OURS[name]]
    cost = run_hilbert("train", *corpus, *settings, f"--output={job.vectors(name)}", "--overwrite")
    model = ht.load(job.vectors(name))
    if model.subwords:
        with job.any_word(name).open("wb") as file:
            write_binary(file, job.rare_words, model[job.rare_words])
    return cost


def _gensim(job: Job, name: str) -> Cost:
    arguments = [name, job.tokens, job.vectors(name), DIM, WINDOW, CountOptions().cores]
    if name == "fasttext":
        asked = job.work / "rare-words.txt"
        asked.write_text("\n".join(job.rare_words), encoding="utf-8")
        arguments += [asked, job.any_word(name)]
    return run_python("-m", "benchmarks.gensim_peer", *arguments)


def _spelt(job: Job, name: str) -> Cost:
    """gensim's skip-gram vectors, which must have been made, with our spelling added."""
    paths = f"--model_dir={job.vectors('skipgram')}", f"--output={job.vectors(name)}"
    spelling = f"--spelling={WordVectorOptions.spelling}"
    return run_hilbert("transform", *paths, spelling, "--overwrite")


def _glove(job: Job, name: str) -> Cost:
    """Stanford's four programs, with the paper's x_max and the 15 passes of their demo."""
    script = """
        "$0/vocab_count" -min-count 1 < "$1" > glove-words.txt
        "$0/cooccur" -vocab-file glove-words.txt -window-size $3 < "$1" > glove-counts.bin
        "$0/shuffle" < glove-counts.bin > glove-shuffled.bin
        "$0/glove" -input-file glove-shuffled.bin -vocab-file glove-words.txt -save-file glove \
            -vector-size $2 -threads $4 -x-max 100 -iter 15 -binary 0
        rm glove-counts.bin glove-shuffled.bin
    """
    arguments = [job.glove, job.tokens, DIM, WINDOW, CountOptions().cores]
    return run("sh", "-ec", script, *arguments, cwd=job.work)


OURS = {
    **{preset: [f"--preset={preset}"] for preset in ("fast", "default", "best")},
    "no-order": ["--noorder"],
    "no-spelling": ["--spelling=0"],
    "sgns": ["--objective=sgns"],
    "our-cbow": ["--objective=cbow"],
    "our-glove": ["--objective=glove"],
    "our-plain-glove": ["--objective=glove", "--whitening=0", "--folding=0", "--spelling=0"],
}
CONTENDERS: dict[str, Callable[[Job, str], Cost]] = {
    **dict.fromkeys(OURS, _ours),
    **dict.fromkeys(["skipgram", "cbow", "fasttext"], _gensim),
    "skipgram-spelt": _spelt,
    "glove": _glove,
}
