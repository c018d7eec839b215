import collections
import math

import conllu
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hilbert_tf as ht
from benchmarks.treebank import independent_arcs
from hilbert_tf.counts import adding_up
from hilbert_tf.io import files

SPACY = (
    "Australian:2:amod scientist:3:nsubj discovers:0:ROOT star:3:dobj with:3:prep telescope:5:pobj"
)
UD = "Australian:2:amod scientist:3:nsubj discovers:0:root star:3:obj with:6:case telescope:3:obl"


@st.composite
def sentences(draw):
    order = draw(st.permutations(range(1, draw(st.integers(1, 7)) + 1)))
    heads = {word: draw(st.sampled_from(order[:at] or [0])) for at, word in enumerate(order)}
    forms, labels = st.sampled_from("abcAB"), st.sampled_from(["obj", "nmod:poss", "punct"])
    return " ".join(f"{draw(forms)}:{heads[word]}:{draw(labels)}" for word in sorted(heads))


@given(st.lists(sentences(), max_size=8))
def test_arc_counts_equal_an_independent_count(arcs, as_conllu, tmp_path, monkeypatch, trees):
    monkeypatch.setattr(files, "BLOCK_BYTES", 90)
    monkeypatch.setattr(adding_up, "PAIRS_AT_ONCE", 5)
    text = as_conllu("a:2:obj b:0:root", *trees)
    (tmp_path / "a.conllu").write_text(text)
    expected = independent_arcs(conllu.parse(text), "form")
    assert arcs(tmp_path) == expected
    untyped = collections.Counter((dep, head, None) for dep, head, _ in expected.elements())
    assert arcs(tmp_path, context="dependency") == untyped


@pytest.mark.parametrize(("sentence", "label"), [(SPACY, "dobj"), (UD, "obj")])
def test_levy_and_goldbergs_example(arcs, as_conllu, tmp_path, sentence, label):
    (tmp_path / "a.conllu").write_text(as_conllu(f"{sentence} .:3:punct"))
    expected = {
        "australian": ["scientist/amod-1"],
        "scientist": ["australian/amod", "discovers/nsubj-1"],
        "discovers": ["scientist/nsubj", f"star/{label}", "telescope/prep_with"],
        "star": [f"discovers/{label}-1"],
        "telescope": ["discovers/prep_with-1"],
    }
    assert arcs(tmp_path, context="labelled") == {
        (context, word, None): 1 for word, contexts in expected.items() for context in contexts
    }


def test_the_rules_for_relations_can_be_changed(as_conllu, tmp_path):
    (tmp_path / "a.conllu").write_text(as_conllu(*["a:2:obj b:0:root .:2:punct"] * 9, SPACY))

    def count(**options):
        return ht.count(tmp_path, context="typed", min_count=1, paths="", **options)

    assert count().relations == ["obj", "amod", "dobj", "nsubj", "pobj", "prep"]
    assert "." not in count().words
    assert count(min_relation_share=0.1).relations == ["obj"]
    assert count(min_relation_share=0.1, drop_relations="").relations == ["obj", "punct"]
    assert count(drop_relations="punct, OBJ,amod").relations == ["dobj", "nsubj", "pobj", "prep"]


def test_typed_counts_round_trip_and_name_their_relations(treebank, tmp_path):
    ht.count(treebank, context="typed").save(tmp_path / "counts")
    counts = ht.load_counts(tmp_path / "counts")
    assert counts.pair("apple", "eat", "dobj") + counts.pair("pear", "eat", "dobj") == 200
    assert counts.pmi("apple", "eat", relation="dobj") == pytest.approx(math.log(2))
    with pytest.raises(KeyError, match="Did you mean 'dobj'.*amod, dobj, dobj_amod, nsubj"):
        counts.pair("apple", "eat", relation="obj")
    with pytest.raises(ht.HilbertError, match="need a relation"):
        counts.pair("apple", "eat")


def test_subsampling_thins_arcs_whatever_the_blocks(arcs, treebank, monkeypatch):
    thinned = arcs(treebank, subsample=0.02)
    assert 0 < sum(thinned.values()) < 0.5 * sum(arcs(treebank).values())
    monkeypatch.setattr(files, "BLOCK_BYTES", 500)
    assert arcs(treebank, subsample=0.02) == thinned


def test_paths_through_a_preposition_are_counted_by_default(as_conllu, tmp_path):
    (tmp_path / "a.conllu").write_text(as_conllu(SPACY, "eaten:0:root by:1:agent dogs:2:pobj"))
    counts = ht.count(tmp_path, context="typed", min_count=1)
    assert counts.pair("telescope", "discovers", "prep_pobj") == 1
    assert counts.pair("dogs", "eaten", "agent_pobj") == 1


def test_paths_are_counted_as_relations_of_their_own(arcs, as_conllu, tmp_path):
    (tmp_path / "a.conllu").write_text(
        as_conllu(SPACY, "big:3:amod old:3:amod dogs:4:nsubj bark:0:root")
    )
    plain, found = arcs(tmp_path), arcs(tmp_path, paths="nsubj_amod, prep_pobj, obj_amod")
    assert dict(found.items() - plain.items()) == {
        ("australian", "discovers", "nsubj_amod"): 1,
        ("big", "bark", "nsubj_amod"): 1,
        ("old", "bark", "nsubj_amod"): 1,
        ("telescope", "discovers", "prep_pobj"): 1,
    }
    with pytest.raises(ht.HilbertError, match="--paths: Unknown relation 'obl'"):
        arcs(tmp_path, paths="obl_amod")


@pytest.mark.parametrize(("passive", "label"), [("nsubjpass", "dobj"), ("nsubj:pass", "obj")])
def test_passive_subjects_can_count_as_objects(arcs, as_conllu, tmp_path, passive, label):
    sentences = f"ripe:2:amod figs:3:{passive} eat:0:root", f"eat:0:root figs:1:{label}"
    (tmp_path / "a.conllu").write_text(as_conllu(*sentences))
    assert arcs(tmp_path)["figs", "eat", passive] == 1
    assert arcs(tmp_path, passive_objects=True, drop_relations=passive)["figs", "eat", label] == 1
    assert arcs(tmp_path, passive_objects=True, paths=f"{label}_amod") == {
        ("figs", "eat", label): 2,
        ("ripe", "figs", "amod"): 1,
        ("ripe", "eat", f"{label}_amod"): 1,
    }
