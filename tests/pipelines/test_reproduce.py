import json
import shutil
from pathlib import Path

import pytest
from scipy import spatial, stats

import hilbert_tf as ht


@pytest.mark.slow
def test_the_papers_tables_are_rebuilt_and_only_missing_work_is_redone(
    hilbert, story_file, treebank
):
    shutil.copy(story_file, "text.txt")
    ratings = {"pear": 9, "plum": 8, "red": 5, "falls": 4, "dog": 3, "wild": 2, "runs": 1}
    Path("sim.tsv").write_text("".join(f"apple\t{word}\t{n}\n" for word, n in ratings.items()))
    flags = ["--corpus=text.txt", f"--parses={treebank}", "--similarity=sim.tsv", "--output=paper"]
    flags = ["reproduce", *flags, "--steps=100", "--dim=8", "apple"]
    results = json.loads(hilbert(*flags, "--json")[1])
    names = ["DCG", "SC", "RC", "LC", "SR", "SV", "SC-NAIVE", "SCG"]
    assert list(results["scores"]) == list(results["selection"]) == names
    for name in "SC", "RC":
        stored = ht.load(next(Path("paper").glob(f"{name.lower()}-[!n]*")))
        raw = dict(zip(stored.words, stored.vectors, strict=True))
        cosines = [-spatial.distance.cosine(raw["apple"], raw[word]) for word in ratings]
        expected = stats.spearmanr(cosines, list(ratings.values())).statistic
        assert results["scores"][name]["similarity"]["sim"]["score"] == pytest.approx(expected)
    assert results["selection"]["RC"]["apple"]["comes after"][0] in ("falls", "rots", "grows")
    training = ht.load(next(Path("paper").glob("sr-*"))).metadata["training"]
    assert (training["model"], training["temperature"], training["dim"]) == ("rmap", 2, 8)

    shutil.rmtree(next(Path("paper").glob("sv-*")))
    _, output, errors = hilbert(*flags)
    assert (errors.count("making"), errors.count("Counting")) == (1, 0)
    assert "its dependents" in output
    Path("text.txt").write_text(story_file.read_text() + "\nA red fox")
    assert "Counting" in hilbert(*flags, "--models=sc")[2]


def test_a_flagfile_serves_train_too(hilbert, story_file, checkout):
    flagfile = checkout / "pipelines" / "configs" / "sv.flags"
    assert (
        hilbert("train", f"--flagfile={flagfile}", f"--corpus={story_file}", "--steps=100")[0] == 0
    )
    assert ht.load("saved_models/model").dim == 600
