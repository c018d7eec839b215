import itertools

import numpy as np
from scipy import spatial, stats

import hilbert_tf as ht


def test_the_peers_get_our_vocabulary_and_all_are_scored(python, checkout, story, tmp_path):
    pairs = list(itertools.combinations(["apple", "pear", "fox", "dog", "red", "wild", "runs"], 2))
    ratings = np.random.default_rng(0).permutation(len(pairs))
    rated = [f"{a}\t{b}\t{rating}" for (a, b), rating in zip(pairs, ratings, strict=True)]
    files = {
        "corpus/enwiki/part-00.txt": "\n".join([*story, "a rare zebra"]),
        "similarity/rare-words.tsv": "\n".join(rated),
        "analogy/questions-words.txt": "red apple wild fox\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    work = tmp_path / "work"
    flags = [f"--data={tmp_path}", f"--work={work}", "--runs=fast,cbow"]
    report = python("-m", "benchmarks.reference", *flags, cwd=checkout).stdout
    ours, theirs = (ht.load_vectors(work / name) for name in ("fast", "cbow.bin"))
    assert sorted(ours.words) == sorted(theirs.words)
    distances = [[spatial.distance.cosine(m[a], m[b]) for a, b in pairs] for m in (ours, theirs)]
    expected = [-stats.spearmanr(each, ratings).statistic for each in distances]
    printed = report.partition("| rare-words | ")[2].split(" | ")[:2]
    np.testing.assert_allclose(np.float64(printed), expected, atol=0.02)  # near ties may swap
    assert (work / "quality-against-time.png").read_bytes().startswith(b"\x89PNG")
