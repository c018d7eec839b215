import json
from pathlib import Path

import pytest

import hilbert_tf as ht
from hilbert_tf.evaluation.suite import Suite


def test_the_baseline_is_the_share_of_a_heads_arcs(as_conllu, tmp_path):
    times = {"eat:0:root pie:1:obj": 3, "eat:0:root fig:1:obj": 1, "see:0:root fig:1:obj": 2}
    times |= {"pie:0:root hot:1:amod": 1, "fig:0:root dry:1:amod": 5}
    (tmp_path / "a.conllu").write_text("".join(as_conllu(s) * n for s, n in times.items()))
    counts = ht.count(tmp_path / "a.conllu", context="typed", min_count=1)
    # Shares of 0, 1/4, 3/4 and 1, in files named by spaCy's labels.
    (tmp_path / "dobj.tsv").write_text("see pie 0\neat fig 1\neat pie 2\nsee fig 3\nsee owl 9\n")
    (tmp_path / "dobj_amod.tsv").write_text("see hot 0\neat dry 1\neat hot 3\nsee dry 2\n")
    results = Suite(preference=f"{tmp_path}/*.tsv").preference(counts)
    scores = {name: result.score for name, result in results.items()}
    assert scores == pytest.approx({"dobj": 1, "dobj_amod": 0.8, "mean": 0.9})
    assert results["dobj"].coverage == 0.8


def test_typed_and_untyped_models_stand_beside_raw_counts(hilbert, treebank, typed_dir):
    Path("dobj_annotation.txt").write_text("eat\tapple\t9\neat\tmilk\t1\n")
    Path("dobj_amod_annotation.txt").write_text("drink\tcold\t9\ndrink\tripe\t1\n")
    hilbert("count", f"--corpus={treebank}", "--context=typed", "--output=counts")
    hilbert("train", f"--corpus={treebank}", "--context=dependency", "--dim=12", "--output=plain")
    flags = [f"--model_dir={typed_dir},plain", "--preference=*.txt", "--counts=counts"]
    reports = json.loads(hilbert("evaluate", *flags, "--json")[1])
    assert list(reports) == [str(typed_dir), "plain", "raw counts"]
    for report in reports.values():
        scores = {name: result["score"] for name, result in report["preference"].items()}
        assert scores == pytest.approx({"dobj": 1, "dobj_amod": 1, "mean": 1})
    assert "raw counts" in hilbert("evaluate", *flags)[1]


def test_a_file_that_names_no_relation_is_refused(typed_dir, tmp_path):
    (tmp_path / "ratings.tsv").write_text("eat\tapple\t9\n")
    with pytest.raises(ht.HilbertError, match="named after its relation"):
        ht.evaluate(typed_dir, preference=tmp_path)
