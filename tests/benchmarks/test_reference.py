import hilbert_tf as ht


def test_the_peer_gets_our_vocabulary_and_both_are_scored(python, checkout, story, tmp_path):
    files = {
        "corpus/enwiki/part.txt": "\n".join([*story, "a rare zebra"]),
        "similarity/pairs.tsv": "apple\tpear\t9\napple\tfox\t1\n",
        "analogy/questions.txt": "red apple wild fox\n",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True)
        (tmp_path / name).write_text(text)
    flags = [f"--data={tmp_path}", f"--work={tmp_path / 'work'}"]
    report = python("-m", "benchmarks.reference", *flags, cwd=checkout).stdout
    ours, theirs = (ht.load_vectors(tmp_path / "work" / name) for name in ("hilbert", "gensim.bin"))
    assert sorted(ours.words) == sorted(theirs.words)
    assert "| similarity: pairs | 1.000 |" in report
