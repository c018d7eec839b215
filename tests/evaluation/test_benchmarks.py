import itertools
import re

import numpy as np
import pytest
from gensim.models import KeyedVectors

import hilbert_tf as ht
from hilbert_tf.evaluation import analogy
from hilbert_tf.evaluation.analogy_files import read_analogies
from hilbert_tf.evaluation.entailment import read_entailments
from hilbert_tf.evaluation.rated_pairs import read_rated_pairs
from hilbert_tf.evaluation.result import Result
from hilbert_tf.text.vocabulary import Vocabulary

PAIRS = "cat\tdog\t8.5\nice cream\tMilk\t6\nsun\tspoon\t0.25\n"


def vectors(**table):
    return ht.WordVectors(Vocabulary(list(table), False), np.array(list(table.values()), float))


def test_similarity_by_hand(tmp_path):
    model = vectors(a=[1, 0], B=[9, 1], c=[1, 1], d=[0, 1], e=[-1, 1], b=[-1, 0])
    (tmp_path / "one.tsv").write_text("A b 4\na c 2\na d 3\na e 1\na zebra 5\n")
    (tmp_path / "two.tsv").write_text("x y 1\ny z 2\n")
    results = ht.evaluate(model, similarity=tmp_path)["similarity"]
    assert results["one"] == Result(pytest.approx(1 - 6 * 2 / (4 * 15)), 4, 5)
    assert (results["two"].score, results["two"].coverage) == (None, 0)
    assert results["mean"] == Result(pytest.approx(0.8), 4, 7)


def test_analogies_are_answered_as_by_gensims_cosmul(tmp_path, monkeypatch):
    monkeypatch.setattr(analogy, "CELLS_AT_ONCE", 200)
    monkeypatch.setattr(analogy, "EPSILON", 1e-6)  # gensim's
    words = [f"w{number}" for number in range(30)]
    peer = KeyedVectors(8)
    peer.add_vectors(words, np.random.default_rng(0).normal(size=(30, 8)))
    lines = [": section", "w1 w2 w3 zebra"]
    for number, (a, b, c) in enumerate(itertools.permutations(words[:6], 3)):
        ranked = peer.most_similar_cosmul([b, c], [a], topn=2)
        lines.append(f"{a.upper()} {b} {c} {ranked[number % 4 == 0][0]}")
    (tmp_path / "questions.txt").write_text("\n".join(lines))
    model = vectors(**dict(zip(words, peer.vectors, strict=True)))
    assert ht.evaluate(model, analogy=tmp_path) == {
        "analogy": {"questions": Result(0.75, 120, 121)}
    }


def test_bats_files_are_pooled_and_any_answer_counts(tmp_path):
    model = vectors(cat=[1, 0, 0], cats=[1, 0, 1], dog=[0, 1, 0], dogs=[0, 1, 1], x=[-1, -1, -1])
    (tmp_path / "I01 [plural].txt").write_text("cat\tfelines/cats/\ndog\tdogs\nfox\tfoxes")
    (tmp_path / "I02 [wrong].txt").write_text("A title\t\n\ncat\tcats\ndog\tx/dogs")
    assert ht.evaluate(model, analogy=tmp_path)["analogy"] == {"BATS": Result(1.0, 4, 8)}


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + PAIRS.replace("\n", "\r\n"),
        PAIRS.replace("\t", ",").replace("ice cream", '"ice cream"'),
        PAIRS.replace("\t", ";").replace(".", ","),
        "My ratings, spring 2024\n\nWord 1\tWord 2\tHuman (mean)\n" + PAIRS,
        "# a comment\n" + PAIRS.replace("\n", "\t\n\t\t\n"),
        ",word1,word2,sim\n0,cat,dog,8.5\n1,ice cream,Milk,6\n2,sun,spoon,0.25\n",
        "0,cat,dog,8.5\n1,ice cream,Milk,6\n2,sun,spoon,0.25\n",
        "8.5,cat,dog\n6,ice cream,Milk\n0.25,sun,spoon\n",
        "score,Word 2,Word 1\n8.5,dog,cat\n6,Milk,ice cream\n0.25,spoon,sun\n",
        "w2,w1,by,mean\ndog,cat,the first group,8.5\nMilk,ice cream,all,6\nspoon,sun,all,0.25\n",
        PAIRS.replace("\n", "\t0\t9\t4\n"),
        "word1\tword2\tPOS\tSimLex999\tconc(w1)\tSimAssoc333\tSD(SimLex)\n"
        + re.sub(r"\t(?=\d)", "\tN\t", PAIRS).replace("\n", "\t1.7\t1\t0.4\n"),
    ],
)
def test_untidy_pairs_read_as_clean_ones(tmp_path, text):
    (tmp_path / "pairs").write_bytes(text.encode())
    expected = [("cat", "dog", 8.5), ("ice cream", "Milk", 6), ("sun", "spoon", 0.25)]
    assert read_rated_pairs(str(tmp_path / "pairs")) == expected


def test_a_header_says_which_word_entails_which(tmp_path):
    (tmp_path / "pairs").write_text("relation,word2,word1\nhyper,animal,dog\n# x\ncoord,cat,dog\n")
    expected = [("dog", "animal", 1), ("dog", "cat", 0)]
    assert read_entailments(str(tmp_path / "pairs")) == (expected, False)


def test_a_first_row_that_may_be_a_pair_is_not_dropped_in_silence(tmp_path, caplog):
    (tmp_path / "pairs").write_text("King\tQueen\thigh\n" + PAIRS)
    assert len(read_rated_pairs(str(tmp_path / "pairs"))) == 3
    assert "line 1 is taken for a title or a header" in caplog.text


@pytest.mark.parametrize(
    ("read", "text", "message"),
    [
        (read_rated_pairs, PAIRS + "a\tb\thigh\n", "line 4"),
        (read_rated_pairs, PAIRS + "\na\tb\n", "line 5"),
        (read_rated_pairs, "a\tb\tn/a\n" + PAIRS, "line 1"),
        (read_rated_pairs, "a\tb\t\n" + PAIRS, "line 1"),
        (read_rated_pairs, "king,queen,\nman,woman,\nwar,music,1\n", "line 1"),
        (read_rated_pairs, "king queen\nwar music 1\nsun moon 2\n", "line 1"),
        (read_rated_pairs, "a,b,x,y\nwar,music,1.5,3\nsun,moon,2,1\n", "'a', 'b', 'x', 'y'"),
        (read_rated_pairs, "a,b,N,\nwar,music,N,1\nsun,moon,N,2.5\n", "line 1"),
        (read_rated_pairs, "\n", "is empty"),
        (read_analogies, ": s\na b c d\na b c\n", "line 3"),
        (read_analogies, ": s\n", "no analogies"),
        (read_analogies, "a b\n" * 1001, "1,000 at most"),
    ],
    ids=range(12),
)
def test_a_bad_benchmark_names_its_line(tmp_path, read, text, message):
    (tmp_path / "bad.txt").write_text(text)
    with pytest.raises(ht.HilbertError, match=f"bad.txt.*{message}"):
        read(str(tmp_path / "bad.txt"))
