import json
import pickle

import numpy as np
import pytest

import hilbert_tf as ht

DOCUMENTS = ["The wild dog barks.", "", "A sweet pear rots", "Invoices from Zanzibar", "a cat runs"]


@pytest.fixture(scope="module")
def plain():
    table = {"pear": [1, 0, 0], "apple": [0.8, 0.6, 0], "dog": [0, 0, 2], "cat": [0, 0.6, 0.8]}
    return ht.WordVectors(list(table), np.float32(list(table.values())))


def order(hits):
    return [at for at, _ in hits]


def test_vectors_find_what_shares_no_word_and_bm25_what_has_no_vector(plain):
    queries = ["Apple!", "invoice", "", "zebra"]
    alone, both = (ht.search(plain, iter(DOCUMENTS), queries, bm25=bm25) for bm25 in (False, True))
    assert list(map(order, alone)) == [[2, 4, 0], [], [], []]
    assert list(map(order, both)) == [[2, 4, 0], [3], [], []]
    assert ht.search(plain, DOCUMENTS, "Apple!", topn=1) == [both[0][:1]]


def test_the_score_by_vectors_by_hand(plain):
    def standard(values):
        return (values - np.mean(values)) / np.std(values)

    times, lengths = np.array([2 * 0.8**3, 0.36**3, 0]), np.array([2, 1, 1])
    matches = times / (times + 1.2 * (0.25 + 0.75 * lengths / lengths.mean()))
    sums = np.array([[1, 0, 0], [0, 0.6, 0.8], [0, 0, 1], [0.8, 0.6, 0]])
    sums -= sums[:3].sum(axis=0) / 4
    sums /= np.linalg.norm(sums, axis=1, keepdims=True)
    expected = standard(matches) + standard(sums[:3] @ sums[3]) / 2
    found = ht.SearchIndex(plain, ["pear, pear", "cat", "dog"]).by_vectors("apple")
    np.testing.assert_allclose(found, expected, atol=1e-4)


def test_few_documents_or_none(plain):
    assert order(*ht.search(plain, ["a pear"], "apple")) == [0]
    assert ht.search(plain, ["", "..."], "apple") == [[]]
    assert order(*ht.search(plain, ["zebras", "okapi"], "Zebra")) == [0]
    with pytest.raises(ht.HilbertError, match="no documents"):
        ht.search(plain, [], "apple")
    with pytest.raises(ht.HilbertError, match="list or one column"):
        ht.search(plain, "news.txt", "apple")


def test_searching_leaves_jax_and_tensorflow_alone(python, model_dir):
    code = f"import sys, hilbert_tf as ht; ht.search({str(model_dir)!r}, ['a fox'], 'fox')"
    done = python("-c", f"{code}; print({{'tensorflow', 'jax'}} & set(sys.modules)); import jax")
    assert done.stdout.strip() == "set()"


@pytest.fixture
def records(tmp_path):
    texts = ["the wild\nfox barks", "", "a sweet pear rots \x1b[2J [red]", "zebra"]
    (tmp_path / "a.jsonl").write_text("".join(json.dumps({"body": t}) + "\n" for t in texts))
    return texts


def test_the_search_command(hilbert, model_dir, records):
    flags = "search", f"--model_dir={model_dir}", "--corpus=a.jsonl", "--text_field=body"
    found = json.loads(hilbert(*flags, "--json", "--topn=1", "ripe plum", "zebra")[1])
    assert [(hit["index"], hit["text"]) for (hit,) in found.values()] == [
        (2, records[2]),
        (3, "zebra"),
    ]
    shown = hilbert(*flags, "--nobm25", "plum", "zebra")[1]
    assert "rots \\x1b[2J [red]" in shown and "Nothing matches" in shown
    assert "at least one query" in hilbert(*flags)[2]


def test_the_encode_command_writes_a_row_a_record(hilbert, model, model_dir, records):
    flags = "encode", f"--model_dir={model_dir}", "--corpus=a.jsonl", "--text_field=body"
    assert "4 vectors to a.npy; 2 are zero" in hilbert(*flags, "--output=a.npy")[1]
    np.testing.assert_allclose(np.load("a.npy"), model.encode(records), atol=1e-6)
    assert "--overwrite" in hilbert(*flags, "--output=a.npy")[2]
    assert hilbert(*flags, "--output=a.npy", "--overwrite")[0] == 0
    np.save("mine.npy", np.ones((2, 2), np.float32))
    assert "never replaced" in hilbert(*flags, "--output=mine.npy", "--overwrite")[2]


def test_an_index_that_has_answered_can_be_pickled(plain):
    index = ht.SearchIndex(plain, ["a pear", "zebras"])
    hits = index.search(["apple", "zebra"])
    assert pickle.loads(pickle.dumps(index)).search(["apple", "zebra"]) == hits


def test_a_long_hit_is_cut_by_characters(hilbert, tmp_path):
    (tmp_path / "vectors.txt").write_text("fox 1 0\ndog 0 1\n")
    (tmp_path / "texts.txt").write_text("x" * 200 + " fox\ndog\n")
    _, output, _ = hilbert("search", "--model_dir=vectors.txt", "--corpus=texts.txt", "fox")
    assert "x" * 154 + " [...]" in output
