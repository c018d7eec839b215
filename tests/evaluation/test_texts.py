import json

import numpy as np
import pytest
from sklearn.metrics import ndcg_score

import hilbert_tf as ht
from hilbert_tf.evaluation.rated_pairs import read_rated_pairs
from hilbert_tf.evaluation.result import Result
from hilbert_tf.evaluation.texts import ndcg, read_collection

PAIRS = [('"Red, ripe apple', "#1 pear", 4.5), ("#1 fox", 'A 15" dog; wild', 0.25)]
ROWS = "".join("{}\t{}\t{}\n".format(*pair) for pair in PAIRS)


@pytest.mark.parametrize(
    "text",
    [
        ROWS,
        "sentence1\tsentence2\tscore\r\n" + ROWS,
        "".join(f"news\t2012test\t000{n}\t{r}\t{a}\t{b}\n" for n, (a, b, r) in enumerate(PAIRS)),
        '"""Red, ripe apple",#1 pear,4.5\n#1 fox,"A 15"" dog; wild",0.25\n',
    ],
)
def test_rated_sentences_as_they_are_released(tmp_path, text):
    (tmp_path / "sts").write_bytes(text.encode())
    assert read_rated_pairs(str(tmp_path / "sts"), sentences=True) == PAIRS


def test_sentences_are_scored_where_both_have_a_vector(tmp_path, model):
    rows = [
        "red apple\tapple red\t1",
        "red apple\tred pear\t5",
        "red apple\tfox\t0",
        "fox\t\u200b\t3",
    ]
    (tmp_path / "sts.tsv").write_text("\n".join(rows))
    assert ht.evaluate(model, sentences=tmp_path) == {
        "sentences": {"sts": Result(pytest.approx(0.5), 3, 4)}
    }


def test_ndcg_is_scikit_learns():
    random = np.random.default_rng(0)
    for _ in range(20):
        grades, scores = random.integers(3, size=30), random.random(30)
        found = ndcg(np.argsort(-scores), dict(enumerate(grades)))
        assert found == pytest.approx(ndcg_score([grades], [scores], k=10))


@pytest.fixture
def collection(tmp_path):
    def write(name, *records):
        (tmp_path / "toy" / name).write_text("\n".join(map(json.dumps, records)))

    (tmp_path / "toy/qrels").mkdir(parents=True)
    titled = {"_id": 2, "title": "zebra", "text": ""}
    write("corpus.jsonl", {"_id": "1", "text": "sweet pear"}, titled, {"_id": "3", "text": "fox"})
    write("queries.jsonl", {"_id": "a", "text": "plum"}, {"_id": "b", "text": "zebra"})
    (tmp_path / "toy/qrels/test.tsv").write_text("query-id\tcorpus-id\tscore\na\t1\t1\nb\t2\t2\n")
    (tmp_path / "toy/qrels/dev.tsv").write_text("a 0 3 1\na 0 1 0\n")
    return tmp_path / "toy"


def test_the_columns_of_grades_are_found_by_name(collection):
    rows = "Score,note,corpus_id,query_id\n1e0,,1,a\n2,sure,2,b\n"
    (collection / "qrels/test.tsv").write_text(rows)
    assert read_collection(collection)[1].grades == {"a": {"1": 1}, "b": {"2": 2}}


def test_a_missing_title_or_text_as_pandas_writes_it(collection):
    records = '{"_id": 1, "title": NaN, "text": "pear"}\n{"_id": 2, "title": "fox", "text": null}'
    (collection / "corpus.jsonl").write_text(records)
    assert read_collection(collection)[1].documents == {"1": " pear", "2": "fox "}


def test_retrieval_by_hand(hilbert, model_dir, collection):
    hilbert("export", f"--model_dir={model_dir}", "--format=word2vec-binary", "--output=v.bin")
    flags = "--model_dir=v.bin", "--retrieval=toy,toy/qrels/dev.tsv", "--json"  # with no subwords
    (report,) = json.loads(hilbert("evaluate", *flags)[1]).values()
    scores = {name: result["score"] for name, result in report["retrieval"].items()}
    second = pytest.approx(1 / np.log2(3))
    assert list(scores.values()) == [0.5, 0.5, 1, second, 0, second]
    assert list(scores)[:4] == ["toy", "toy by BM25 alone", "toy with BM25", "toy dev"]


def bm25_ndcg(model, collection, documents, qrels):
    records = (json.dumps({"_id": name, "text": text}) for name, text in documents.items())
    (collection / "corpus.jsonl").write_text("\n".join(records))
    (collection / "qrels/test.tsv").write_text(qrels, "utf-8")
    return ht.evaluate(model, retrieval=collection)["retrieval"]["toy by BM25 alone"]


@pytest.mark.parametrize(
    ("documents", "qrels", "by_trec_eval"),
    [
        ({"1": "plum", "2": "zebra"}, "a 0 1 1\nb 0 2 0\n", 0.5),
        ({"1": "plum", "2": "plum tree", "3": "zebra"}, "a 0 1 -2\na 0 2 1\nb 0 3 1\n", 0.8155),
        ({"10": "plum", "9": "plum", "3": "zebra"}, "a 0 9 1\nb 0 3 1\n", 1),
        ({"e\u0301": "plum", "2": "zebra"}, "a 0 e\u0301 1\nb 0 2 1\n", 1),
    ],
    ids=["nothing relevant", "a negative grade", "a tie", "an id with a combining accent"],
)
def test_retrieval_gives_trec_evals_figures(model, collection, documents, qrels, by_trec_eval):
    found = bm25_ndcg(model, collection, documents, qrels)
    assert found == Result(pytest.approx(by_trec_eval, abs=1e-4), 2, 2)


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        ("qrels/test.tsv", "a\t1\t1\nb\t2\n", "line 2"),
        ("qrels/test.tsv", "7\t1\t\nb\t2\t1\n", "line 1"),
        ("qrels/test.tsv", "c\t1\t1\n", "query 'c'"),
        ("qrels/test.tsv", "a\t1\t0\n", "no relevant"),
        ("corpus.jsonl", '{"id": 1, "text": "a"}', "line 1.*_id"),
        ("corpus.jsonl", '{"_id": 1, "text": "a"}\n' * 2, "line 2 repeats"),
    ],
)
def test_a_bad_collection_names_its_file(model, collection, file, text, message):
    (collection / file).write_text(text)
    with pytest.raises(ht.HilbertError, match=f"{file}.*{message}"):
        ht.evaluate(model, retrieval=collection)
