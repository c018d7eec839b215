import numpy as np
import pytest

import hilbert_tf as ht
from hilbert_tf.corpus import sources
from hilbert_tf.corpus.options import SourceOptions
from hilbert_tf.counts import lexicons
from hilbert_tf.counts.contexts import documents
from hilbert_tf.io import files

PAIRS = {("new york", "city", None): 3.5, ("dog", "animal", None): 1}


def given(arcs, tmp_path, text):
    (tmp_path / "pairs.csv").write_bytes(text.encode())
    return arcs(tmp_path / "pairs.csv", context="pairs")


@pytest.mark.parametrize(
    "text",
    [
        "New York\tcity\t2\ndog\tanimal\nnew york\tcity\t1.5\ncat\tcity\t0\n",
        '\ufeffMy pairs\r\n\r\nCue;Response;Count\r\n"new york";city;3,5\r\n;;\r\ndog;animal;1\r\n',
        "id,weight,focal,context\n7,3.5,city,new york\n8,1,animal,dog\n",
        "from,to,count\nnew york, city, 3.5\n# a comment\ndog, animal, 1\n",
        '"new york" city  3.5\ndog animal 1',
    ],
)
def test_tables_as_users_save_them(arcs, tmp_path, text):
    assert given(arcs, tmp_path, text) == PAIRS


def test_tuples_keep_every_word_and_can_be_added_and_stored(tmp_path):
    counts = ht.count([("New York", "city", 3.5), ("dog", "animal")], context="pairs")
    (counts + counts).save(tmp_path / "twice")
    twice = ht.load_counts(tmp_path / "twice")
    assert (twice.pair("new york", "city"), twice.pair("city", "new york")) == (7, 0)
    assert counts.pmi("dog", "animal") == pytest.approx(np.log(4.5))


def test_relations_make_a_typed_model(arcs, tmp_path):
    text = "context,focal,relation\napple,eat,obj\ngirl,eat,SUBJ\nmilk,drink,obj\ndog,drink,subj"
    assert given(arcs, tmp_path, text)["girl", "eat", "subj"] == 1
    counts = ht.count(tmp_path / "pairs.csv", context="pairs")
    model = ht.train(counts, dim=4, steps=200)
    assert model.selection_table("eat", topn=1, relation="obj")["eat"]["its contexts"] == ["apple"]
    with pytest.raises(ht.HilbertError, match="Use --model=typed"):
        ht.train(counts, model="poincare")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b,1\n\nc,d,-2", "pairs.csv, line 3: the count '-2' is not a number"),
        ("a,b,many\nc,d,2", "line 1: the count 'many'"),
        ("a,b,1\nc,d,nan", "line 2: the count 'nan'"),
        ("a\tb\t1,234", "line 1: the count '1,234' is ambiguous"),
        ("a;b;1,5\nc;d;1.200", "line 2: the count '1.200' is ambiguous"),
        ("a,b\nc,d\ne", "line 3: .* is not a pair"),
        ("a,b,1,is\nc,d,1", "line 2 has no relation"),
        ("alone", "line 1: .* is not a pair"),
    ],
)
def test_a_bad_row_is_named(arcs, tmp_path, text, message):
    with pytest.raises(ht.HilbertError, match=message):
        given(arcs, tmp_path, text)


def test_documents_equal_a_count_by_hand_however_they_are_read(tmp_path, monkeypatch):
    random = np.random.default_rng(0)
    lines = [
        [f"w{n}" for n in random.integers(300, size=size)] for size in random.integers(60, size=90)
    ]
    for number in range(3):
        (tmp_path / f"{number}.txt").write_text(
            "\n\n".join(map(" ".join, lines[30 * number :][:30]))
        )
    monkeypatch.setattr(SourceOptions, "spare_bytes", 30_000)
    monkeypatch.setattr(lexicons, "BYTES_A_WORD", 1)
    monkeypatch.setattr(documents, "BYTES_A_DOCUMENT", 1)
    monkeypatch.setattr(files, "BLOCK_BYTES", 200)
    monkeypatch.setattr(sources, "PART_BYTES", 1)
    counts = ht.count(tmp_path, context="document", tokenizer="whitespace")
    expected = [[line.count(word) for word in counts.words] for line in lines if line]
    assert counts.matrix().toarray().tolist() == expected
    assert counts.contexts[:2] == ["1", "2"]
