import gzip

import pytest
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

import hilbert_tf as ht
from hilbert_tf.io import files

CONLLU = """\
# text = Dogs don't bark.
1\tDogs\tdog\tNOUN\tNNS\t_\t4\tnsubj\t_\t_
2-3\tdon't\t_\t_\t_\t_\t_\t_\t_\t_
2\tdo\tdo\tAUX\tVBP\t_\t4\taux\t_\t_
3\tn't\tnot\tPART\tRB\t_\t4\tadvmod\t_\t_
3.1\tever\tever\tADV\tRB\t_\t_\t_\t4:advmod\t_
4\tbark\tbark\tVERB\tVB\t_\t0\troot\t_\tSpaceAfter=No
5\t.\t.\tPUNCT\t.\t_\t4\tpunct\t_\t_

1\tNew York\t_\tPROPN\tNNP\t_\t2\tnsubj:pass\t_\t_
2\t#barked\tbark\tVERB\tVBD\t_\t0\troot\t_\t_

"""
FORMS = {
    ("dogs", "bark", "nsubj"): 1,
    ("do", "bark", "aux"): 1,
    ("n't", "bark", "advmod"): 1,
    ("new york", "#barked", "nsubj:pass"): 1,
}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("clean.conllu", CONLLU),
        ("no suffix of ours.txt", CONLLU),
        ("windows.CONLL", "\ufeff" + CONLLU.replace("\n", "\r\n")),
        ("unended.conllu", CONLLU.strip()),
        ("no blank lines.conllu", CONLLU.replace("\n\n", "\n")),
        ("double spaced.conllu", CONLLU.replace("\n", "\n\n")),
        ("trailing tabs.conllu", CONLLU.replace("\n", "\t\n")),
        ("upper labels.conllx", CONLLU.replace("nsubj", "NSUBJ").replace("punct", "PUNCT")),
    ],
    ids=lambda value: value[:15],
)
@pytest.mark.parametrize("block", [100, 1 << 20])
def test_ranges_and_empty_nodes_are_skipped_in_any_file(
    arcs, tmp_path, monkeypatch, name, text, block
):
    monkeypatch.setattr(files, "BLOCK_BYTES", block)
    (tmp_path / f"{name}.gz").write_bytes(gzip.compress(text.encode()))
    assert arcs(tmp_path) == FORMS


def test_lemmas_and_windows_over_parses(arcs, tmp_path):
    (tmp_path / "a.conllu").write_text(CONLLU)
    assert set(arcs(tmp_path, lemmas=True)) == {
        ("dog", "bark", "nsubj"),
        ("do", "bark", "aux"),
        ("not", "bark", "advmod"),
        ("new york", "bark", "nsubj:pass"),
    }
    windows = ht.count(tmp_path, context="right", min_count=1)
    assert windows.pair(context="bark", focal="do") == 0.8
    assert windows.pair(context="new york", focal=".") == 0


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\taux\t_\t_", "\taux\t_", "line 4: .* ten columns"),
        ("2\tdo\tdo\t", "2 do do ", "line 4: .* ten columns"),
        ("3\tn't", "4\tn't", "line 5: .* next id"),
        ("4\taux", "x\taux", "line 4: .* not a number"),
        ("4\taux", "-1\taux", "line 4: .* not a number"),
        ("4\taux", "6\taux", "line 4: .* not another word of its sentence"),
        ("4\taux", "2\taux", "line 4: .* not another word of its sentence"),
        ("2\tnsubj:pass", "3\tnsubj:pass", "line 10: .* not another word of its sentence"),
        ("4\taux", "_\t_", "line 4: .* no head"),
    ],
)
def test_a_malformed_line_is_named(arcs, tmp_path, monkeypatch, old, new, message):
    monkeypatch.setattr(files, "BLOCK_BYTES", 50)
    (tmp_path / "bad.conllu").write_text(CONLLU.replace(old, new))
    with pytest.raises(ht.HilbertError, match=f"bad.conllu, {message}"):
        arcs(tmp_path)


def test_missing_lemmas_are_refused(arcs, tmp_path, as_conllu):
    (tmp_path / "a.conllu").write_text(as_conllu("dogs/_:2:nsubj bark/_:0:root"))
    with pytest.raises(ht.HilbertError, match="line 1: .* no lemma"):
        arcs(tmp_path, lemmas=True)


def test_docs_spans_and_docbins_with_white_space_as_a_head(arcs, tmp_path):
    doc = Doc(
        Vocab(),
        words=["Red", "\n", "apples", "fell", "Dogs", "bark"],
        lemmas=["red", "\n", "apple", "fall", "dog", "bark"],
        heads=[1, 2, 3, 3, 5, 5],
        deps=["amod", "dep", "nsubj", "ROOT", "nsubj", "ROOT"],
    )
    DocBin(docs=[doc]).to_disk(tmp_path / "docs.spacy")
    expected = {("red", "apple", "amod"), ("apple", "fall", "nsubj"), ("dog", "bark", "nsubj")}
    for corpus in [doc], doc, doc.sents, DocBin(docs=[doc]), tmp_path / "docs.spacy":
        assert arcs(corpus, lemmas=True) == dict.fromkeys(expected, 1)
    assert ht.count([doc], min_count=1).pair("fell", "dogs") == 0


def test_unparsed_docs_serve_only_windows(arcs, tmp_path):
    docs = [Doc(Vocab(), words=["red", "apples"])]
    assert ht.count(docs, min_count=1).pair("red", "apples") == 1
    with pytest.raises(ht.HilbertError, match="a spaCy Doc: .* no head"):
        arcs(docs)
    (tmp_path / "docs.spacy").write_bytes(b"junk")
    with pytest.raises(ht.HilbertError, match="docs.spacy is not a whole spaCy DocBin"):
        arcs(tmp_path)


def test_blank_forms_are_no_words_and_a_sentence_may_lack_lemmas(arcs, tmp_path, as_conllu):
    text = as_conllu(
        "dogs/dog:2:nsubj bark:0:root X:2:dep Y:2:dep", "a\u200bb/_:2:nsubj c/_:0:root"
    )
    text = text.replace("X", "\ufeff").replace("Y", " ") + "1\ta\t\t\t\t\t0\tr\t\t_\n" * 999
    (tmp_path / "a.conllu").write_text(text, encoding="utf-8")
    assert set(arcs(tmp_path, lemmas=True)) == {
        ("dog", "bark", "nsubj"),
        ("ab", "c", "nsubj"),
    }
