"""`ht.distil` beside model2vec's distillation of the same teacher, on the STS Benchmark.

The teacher's vectors and the peer's model are kept in --work, so a stopped run goes on.
"""

import sys
from pathlib import Path

import joblib
import numpy as np
from absl import app, flags
from model2vec import StaticModel
from scipy import stats

import hilbert_tf as ht
from benchmarks.measure import machine, print_markdown, run
from hilbert_tf.arrays import unit
from hilbert_tf.distilling.teacher import Teacher, load_teacher
from hilbert_tf.runtime.backend import start_tensorflow

_DATA = flags.DEFINE_string("data", None, "Folder of corpus/enwiki and sentences.", required=True)
_WORK = flags.DEFINE_string("work", None, "Folder to keep finished work in.", required=True)
_TEACHER = flags.DEFINE_string("teacher", "sentence-transformers/all-MiniLM-L6-v2", "Its hub name.")
_PARTS = flags.DEFINE_integer("parts", 3, "Read this many files, of 2M words each.")
_PEER = flags.DEFINE_string("peer_python", sys.executable, "A Python with model2vec[distill].")
SPLITS = ("dev", "test")


def score(encode: Teacher, file: Path) -> str:
    rows = (row.split("\t") for row in file.read_text("utf-8").splitlines())
    first, second, ratings = zip(*rows, strict=True)
    first_vectors = unit(np.asarray(encode(list(first))))
    second_vectors = unit(np.asarray(encode(list(second))))
    cosines = np.sum(first_vectors * second_vectors, axis=1)
    return f"{stats.spearmanr(cosines, list(map(float, ratings))).statistic:.3f}"


def main(argv: list[str]) -> None:
    data, work = Path(_DATA.value), Path(_WORK.value, _TEACHER.value)
    start_tensorflow(threads=1)
    transformer = load_teacher(_TEACHER.value, joblib.cpu_count())

    @joblib.Memory(work, verbose=0).cache
    def teacher(texts: list[str]) -> np.ndarray:
        return transformer(texts)

    peer = work / "model2vec"
    if not peer.exists():
        run(_PEER.value, Path(__file__).with_name("model2vec_distil.py"), _TEACHER.value, peer)
    corpus = sorted((data / "corpus" / "enwiki").glob("part-*"))[: _PARTS.value]
    encoders = {
        "`ht.distil`": ht.distil(teacher, corpus).encode,
        "`dim=256, subwords=False`": ht.distil(teacher, corpus, dim=256, subwords=False).encode,
        "model2vec": StaticModel.from_pretrained(peer).encode,
        "the teacher": teacher,
    }
    files = [data / "sentences" / f"stsb-{split}.tsv" for split in SPLITS]
    rows = [[name, *(score(encode, file) for file in files)] for name, encode in encoders.items()]
    print(f"{machine()}\n")
    print_markdown(["", *SPLITS], rows)


if __name__ == "__main__":
    app.run(main)
