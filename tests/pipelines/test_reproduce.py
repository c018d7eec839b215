import json
import shutil
from pathlib import Path

import pytest

import hilbert_tf as ht


@pytest.mark.slow
def test_the_papers_tables_are_rebuilt_and_only_missing_work_is_redone(
    hilbert, story_file, treebank
):
    shutil.copy(story_file, "text.txt")
    Path("sim.tsv").write_text("apple\tpear\t9\napple\tdog\t1\n")
    flags = ["--corpus=text.txt", f"--parses={treebank}", "--similarity=sim.tsv", "--output=paper"]
    flags = ["reproduce", *flags, "--steps=100", "--dim=8", "apple"]
    results = json.loads(hilbert(*flags, "--json")[1])
    names = ["DCG", "SC", "RC", "LC", "SR", "SV", "SC-NAIVE", "SCG"]
    assert list(results["scores"]) == list(results["selection"]) == names
    assert results["scores"]["SC"]["similarity"]["sim"]["score"] > 0.99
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
